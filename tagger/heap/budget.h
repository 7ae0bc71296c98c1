/* Holding the memory for stacks to a budget. As it is used up, new stacks lose detail in steps, and
 * a limit says so. Every step keeps the tag that the whole stack would have had. No malloc, and no
 * lock but for recording a limit. */
#pragma once

#include "tagger/heap/stacks.h"

enum {
    /* What a cell and a node cost at most: in the ledger, the search trees and a snapshot. */
    BUDGET_CELL_BYTES = 192,
    BUDGET_NODE_BYTES = 24,
    SHORT_STACK_CALLS = 16,
};

/* Whether an eighth is used, after which budget_cell must find the cells of stacks. */
ALWAYS_INLINE bool budget_is_tight(const struct heap *heap) {
    return LOAD_RELAXED(heap->stack_bytes) > heap->stack_budget / 8;
}

/* The cell for these calls, innermost first, which it may overwrite. A call that occurs again
 * further out is kept once. Past half of the budget, a new stack also keeps only its innermost
 * calls and the one that gives its tag; and past all of it, only its tag. */
uint32_t budget_cell(struct heap *heap, const struct account *account, uint32_t *calls,
                     unsigned depth, union context context);

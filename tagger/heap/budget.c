#include "tagger/heap/budget.h"

/* ledger_limit compares texts, which is too slow for every stack. */
static void note(struct heap *heap, _Atomic bool *noted, enum limit_id id, const char *text) {
    if (LOAD_RELAXED(*noted)) return;
    ledger_limit(&heap->ledger, id, NULL, text);
    STORE_RELAXED(*noted, true);
}

static bool is_among(uint32_t call, const uint32_t *calls, unsigned count) {
    while (count--)
        if (calls[count] == call) return true;
    return false;
}

/* Sites and rules go by the innermost call that fits, so that is the one to keep. */
static unsigned fold_recursion(uint32_t *calls, unsigned depth) {
    uint64_t maybe_seen[8] = {0};
    unsigned kept = 0;
    for (unsigned i = 0; i < depth; i++) {
        uint32_t call = calls[i];
        uint64_t *word = &maybe_seen[call / 64 % 8], bit = UINT64_C(1) << call % 64;
        if (*word & bit && is_among(call, calls, kept)) continue;
        *word |= bit;
        calls[kept++] = call;
    }
    return kept;
}

static uint32_t cell_of_calls(struct heap *heap, const struct account *account,
                              const uint32_t *calls, unsigned depth, union context context) {
    uint32_t node = 0;
    while (depth--) node = stacks_node(heap, node, calls[depth]);
    return stacks_cell(heap, account, node, context);
}

uint32_t budget_cell(struct heap *heap, const struct account *account, uint32_t *calls,
                     unsigned depth, union context context) {
    unsigned folded = fold_recursion(calls, depth);
    if (folded < depth)
        note(heap, &heap->noted_folding, LIMIT_RECURSION_FOLDED,
             "stacks took an eighth of HEAPTAG_STACK_MEMORY, so later ones show each recursive "
             "call once, which changes no total, tag or site");
    uint64_t used = LOAD_RELAXED(heap->stack_bytes);
    if (used <= heap->stack_budget / 2) return cell_of_calls(heap, account, calls, folded, context);

    uint32_t cell = stacks_known_cell(heap, account, calls, folded, context);
    if (cell) return cell;
    struct stack_tag tag = stacks_tag_of_calls(heap, calls, folded);
    depth = folded < SHORT_STACK_CALLS ? folded : SHORT_STACK_CALLS;
    if (tag.call && !is_among(tag.call, calls, depth)) calls[depth++] = tag.call;
    if (depth < folded)
        note(heap, &heap->noted_shortening, LIMIT_STACKS_SHORTENED,
             "stacks took half of HEAPTAG_STACK_MEMORY, so new ones keep their innermost 16 calls "
             "and the one that gives their tag; totals and tags are exact");
    if (used < heap->stack_budget) return cell_of_calls(heap, account, calls, depth, context);

    cell = stacks_known_cell(heap, account, calls, depth, context);
    if (cell) return cell;
    note(heap, &heap->noted_dropping, LIMIT_STACKS_DROPPED,
         "stacks took all of HEAPTAG_STACK_MEMORY, so allocations from new ones have no stack or "
         "site; totals and tags are exact");
    return stacks_bare_cell(heap, account, tag.tag, context);
}

/* From addresses to a cell: modules, the calls in them, the tree of stacks, and each stack's cells.
 * Rule tags are worked out here, once for each call and cell. No malloc. Modules and calls take the
 * heap's lock and some kilobytes of stack; nodes and cells take neither. */
#pragma once

#include "tagger/heap/heap.h"

enum { NO_NODE = UINT32_MAX };

/* Forgets any stacks from before a fork. False without memory. */
bool stacks_open(struct heap *heap);

/* The id of the module that `facts` describes, whose tags are filled in here; 0 without room. A
 * file that is loaded again keeps its id. */
uint16_t stacks_module(struct heap *heap, const struct module_record *facts);

/* The id of a call; 0 without room. `rule_tag` is what function rules gave it. */
uint32_t stacks_call(struct heap *heap, struct call_record call);

/* Notes that a rule, by its index, has matched something. */
void stacks_mark_rule(struct heap *heap, int rule);

/* The tag of the first rule of this kind that matches, or TAG_NONE. All that match are marked. */
uint16_t stacks_rule_tag(struct heap *heap, enum rule_kind kind, const struct spellings *spellings);

/* The stack that is `call` inside `parent`. NO_NODE without room, or if the parent is that. */
uint32_t stacks_node(struct heap *heap, uint32_t parent, uint32_t call);

/* What a thread's allocations are being counted under, besides their stack. */
union context {
    struct {
        uint16_t pushed_tag;
        uint16_t scope;
    };
    uint32_t word;
};

/* The account's cell for a stack and context; its overflow cell without room, or for NO_NODE. */
uint32_t stacks_cell(struct heap *heap, const struct account *account, uint32_t node,
                     union context context);

/* The cell that the account already has for these calls, innermost first; or 0. */
uint32_t stacks_known_cell(struct heap *heap, const struct account *account, const uint32_t *calls,
                           unsigned depth, union context context);

struct stack_tag {
    uint16_t tag;  /* as a cell's stack_tag */
    uint32_t call; /* that gives it, or 0 */
};

/* The tag that a stack of these calls, innermost first, would have. */
struct stack_tag stacks_tag_of_calls(const struct heap *heap, const uint32_t *calls,
                                     unsigned depth);

/* As stacks_cell, for a stack of which only the tag is kept. */
uint32_t stacks_bare_cell(struct heap *heap, const struct account *account, uint16_t stack_tag,
                          union context context);

/* A cell for a new thread record to overflow into; 0 without room. */
uint32_t stacks_overflow_cell(struct heap *heap, uint16_t thread);

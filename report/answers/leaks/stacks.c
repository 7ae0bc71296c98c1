/* The whole stacks of lost blocks, in which a `suppress` rule may name any function. */
#include "report/answers/leaks/leaks.h"

void leaks_add_stack(struct leaks *leaks, struct profile *profile, uint32_t site, uint32_t node,
                     struct portion lost) {
    struct lost_stack fresh = {.site = site};
    uint64_t key = key_join(0, site);
    struct stack_walk walk = {profile, node < profile->stacks.nodes.count ? node : 0, SIZE_MAX,
                              NULL};
    while (stack_next(&walk)) {
        *array_add(&fresh.calls) = place_kept(walk.place);
        key = key_join(key, place_key(walk.place, true));
    }
    struct lost_stack *stack = array_keyed(&leaks->stacks, &leaks->stack_index, key);
    if (stack->lost.blocks) {
        free(fresh.calls.rows);
    } else {
        free(stack->calls.rows);
        *stack = fresh;
    }
    portion_add(&stack->lost, lost, 1);
}

static int largest_first(const void *left, const void *right, void *context) {
    const struct lost_stack *stacks = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return ORDER(stacks[b].lost.bytes, stacks[a].lost.bytes) ?: ORDER(a, b);
}

index_array leaks_stacks_of(const struct leaks *leaks, uint32_t site) {
    index_array stacks = {0};
    for (uint32_t i = 0; i < leaks->stacks.count; i++)
        if (leaks->stacks.rows[i].site == site) *array_add(&stacks) = i;
    if (stacks.count)
        qsort_r(stacks.rows, stacks.count, sizeof *stacks.rows, largest_first, leaks->stacks.rows);
    return stacks;
}

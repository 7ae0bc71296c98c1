#include "report/query/call_tree.h"

static uint32_t child_of(struct call_tree *tree, uint32_t parent, const struct place *place) {
    uint64_t function = tree->by_name ? (uintptr_t)place->function : place_key(place, false);
    uint32_t child = map_number(&tree->index, key_join(key_join(0, parent), function)) + 1;
    if (child == tree->branches.count)
        *array_add(&tree->branches) = (struct branch){parent, place_kept(place)};
    return child;
}

uint32_t call_tree_branch(struct call_tree *tree, struct profile *profile, uint32_t *known,
                          uint32_t node) {
    const struct node *nodes = profile->stacks.nodes.rows;
    array_reach(&tree->branches, 1);
    ARRAY(uint32_t) unknown = {0};
    for (; node && !known[node]; node = nodes[node].parent) *array_add(&unknown) = node;
    uint32_t branch = known[node];
    while (unknown.count) {
        node = unknown.rows[--unknown.count];
        const struct place *places = symbols_places(profile->symbols, nodes[node].call);
        size_t count = 1;
        while (places[count - 1].inlined) count++;
        while (count) branch = child_of(tree, branch, &places[--count]);
        known[node] = branch;
    }
    free(unknown.rows);
    return branch;
}

void call_tree_free(struct call_tree *tree) {
    free(tree->branches.rows);
    map_free(&tree->index);
}

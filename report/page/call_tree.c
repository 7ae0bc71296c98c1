#include "report/page/call_tree.h"

#include "report/analysis/sites.h"

uint32_t places_add(struct places *places, const struct place *place, bool by_line) {
    uint64_t key =
        by_line ? site_key(place)
                : key_join(key_join(0, (uintptr_t)place->function), (uintptr_t)place->module);
    uint32_t *slot = map_slot(&places->index, key);
    if (!*slot) {
        *array_add(places) = place;
        *slot = (uint32_t)places->count;
    }
    return *slot - 1;
}

void places_free(struct places *places) {
    free(places->rows);
    map_free(&places->index);
}

void call_tree_open(struct call_tree *tree, struct profile *profile) {
    profile_need_stacks(profile);
    *tree = (struct call_tree){
        .profile = profile, .by_node = xcalloc(profile->stacks.nodes.count, sizeof *tree->by_node)};
    array_reach(&tree->branches, 1);
}

static uint32_t child_of(struct call_tree *tree, uint32_t parent, const struct place *place) {
    uint32_t function = places_add(&tree->functions, place, false);
    uint32_t *slot = map_slot(&tree->index, (uint64_t)parent << 32 | function);
    if (!*slot) {
        *slot = (uint32_t)tree->branches.count;
        *array_add(&tree->branches) = (struct branch){parent, function};
    }
    return *slot;
}

static uint32_t follow_call(struct call_tree *tree, uint32_t branch, uint32_t call) {
    const struct place *places = symbols_places(tree->profile->symbols, call);
    size_t count = 1;
    while (places[count - 1].inlined) count++;
    while (count--) branch = child_of(tree, branch, &places[count]);
    return branch;
}

uint32_t call_tree_branch(struct call_tree *tree, uint32_t node) {
    const struct node *nodes = tree->profile->stacks.nodes.rows;
    for (; node && !tree->by_node[node]; node = nodes[node].parent)
        *array_add(&tree->unknown) = node;
    uint32_t branch = tree->by_node[node];
    while (tree->unknown.count) {
        node = tree->unknown.rows[--tree->unknown.count];
        branch = tree->by_node[node] = follow_call(tree, branch, nodes[node].call);
    }
    return branch;
}

void call_tree_close(struct call_tree *tree) {
    places_free(&tree->functions);
    free(tree->branches.rows);
    map_free(&tree->index);
    free(tree->by_node);
    free(tree->unknown.rows);
}

/* Stacks as a flame graph draws them: inlined functions spelled out, and the calls that one
 * function makes to another merged, whatever their lines. A tree takes the stacks of any number of
 * processes, and outlasts them. One that is zeroed is empty. */
#pragma once

#include "report/query/profile.h"

struct branch {
    uint32_t parent;
    const struct place *function; /* the first place that was met in it */
};

struct call_tree {
    bool by_name; /* functions of one name are one function, whatever their modules */
    /* A parent comes before its children. Branch 0 is the root, with no function. */
    ARRAY(struct branch) branches;
    struct map index;
};

/* The branch at which a stack ends. `known` has a place for each of the profile's nodes, zeroed at
 * first, so that each node is followed only once. */
uint32_t call_tree_branch(struct call_tree *tree, struct profile *profile, uint32_t *known,
                          uint32_t node);
void call_tree_free(struct call_tree *tree);

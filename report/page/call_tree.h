/* A profile's stacks as a flame graph draws them: inlined functions spelled out, and the calls that
 * one function makes to another merged, whatever their lines. It grows as stacks are asked for. */
#pragma once

#include "report/analysis/profile.h"

/* Places, each kept once. One that is zeroed is empty. */
struct places {
    const struct place **rows;
    size_t count, capacity;
    struct map index;
};

/* The place's index. Without `by_line`, the first place in a function stands for them all. */
uint32_t places_add(struct places *places, const struct place *place, bool by_line);
void places_free(struct places *places);

struct branch {
    uint32_t parent, function;
};

struct call_tree {
    struct profile *profile;
    struct places functions;
    ARRAY(struct branch) branches; /* 0 is the root; a parent comes before its children */
    struct map index;
    uint32_t *by_node; /* 0 until known */
    ARRAY(uint32_t) unknown;
};

void call_tree_open(struct call_tree *tree, struct profile *profile);
/* The branch at which a stack ends. */
uint32_t call_tree_branch(struct call_tree *tree, uint32_t node);
void call_tree_close(struct call_tree *tree);

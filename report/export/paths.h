/* Stacks as text: the names of their functions, outermost first, joined by semicolons. */
#pragma once

#include "report/query/call_tree.h"

/* One that is zeroed is empty. */
struct paths {
    struct call_tree tree;
    ARRAY(const char *) steps; /* by branch, each path_step that has been needed */
};

/* The tree for a query by path. */
struct call_tree *paths_tree(struct paths *paths);
/* Free the result. */
char *path_text(struct paths *paths, uint32_t branch);
/* A name made printable, and with no semicolon to split it. */
const char *path_step(const char *name);
void paths_free(struct paths *paths);

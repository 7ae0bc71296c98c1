/* Stacks as chains of names, the same whichever process or address they came from. One that is
 * zeroed is empty. Path 0 is the empty chain. */
#pragma once

#include "report/analysis/profile.h"

struct path {
    const char *name;
    uint32_t parent;
};

struct paths {
    ARRAY(struct path) rows;
    struct map index;
    ARRAY(uint32_t) by_node; /* of the current profile */
};

/* Call before the first stack of each profile. */
void paths_begin_profile(struct paths *paths);
/* The functions of a stack, inlined ones too. Never 0. */
uint32_t path_of_node(struct paths *paths, struct profile *profile, uint32_t node);
/* Outermost first, joined by semicolons. Free it. */
char *path_text(const struct paths *paths, uint32_t path);
/* A name made printable, and with no semicolon to split it. */
const char *path_step(const char *name);
void paths_free(struct paths *paths);

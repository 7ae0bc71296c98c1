/* Hooking the functions of one module that rules name. No malloc. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* The stubs and hooks of a module; or nothing. */
struct patches {
    void *start; /* of the stubs */
    size_t size;
    struct hook_set *hooks;
};

/* Loads the decoder, if any rule needs it, and tells whether one does. From the program's start,
 * with the gate shut and no lock held. */
bool patches_open(void);

/* On the cold stack, before the module's code runs on any other thread. */
struct patches patches_attach(const struct link_map *module);

/* On the cold stack, once the module is gone. */
void patches_detach(struct patches patches);

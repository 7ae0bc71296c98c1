/* Hooking the functions of one module that rules name. No malloc. */
#pragma once

#include "preload/cpu/cpu.h"
#include "tagger/elf/hook_plan.h"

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

/* Where the calls of a function go in place of it. It must last as long as the module. */
struct diversion {
    struct hook_route route; /* filled in */
    const void *handler;     /* as for stub_go_straight; or NULL, for diversion_call */
    const void *details[2];  /* the caller's own */
};

/* As patches_attach, for sorted functions that the caller has chosen, with a diversion for each.
 * Each plan gets its refusal. */
struct patches patches_divert(const struct link_map *module, const struct image *image,
                              struct plan *plans, struct diversion *diversions, size_t count);

/* On the cold stack, once the module is gone. */
void patches_detach(struct patches patches);

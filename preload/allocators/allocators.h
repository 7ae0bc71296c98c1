/* Counting the allocators that no wrapper reaches: those that are linked into a module, and the
 * functions of a shared one that have names of their own. Their functions are patched as the module
 * is loaded, and a limit tells of any that can't be. Patches survive fork. No malloc. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* While this library is being relocated. If one of the first modules may hold an allocator, it is
 * hooked as soon as libc has started, and so before any other library's constructor. */
void allocators_look_ahead(void);

/* For the constructor, with the gate shut and before hooks_open: hooks what is loaded, and records
 * a limit if the program's malloc is still not counted. Later modules are hooked as they come. */
void allocators_open(void);

/* Hooks one module, as patches_attach does: on the cold stack, with the ledger ready. */
void allocators_attach(const struct link_map *module);

/* On the cold stack, once a forked child has its own ledger. */
void allocators_after_fork(void);

/* The module whose allocator serves malloc. */
const struct link_map *allocators_of_malloc(void);

/* From any stack, with no lock: whether the call of mmap that returns here is an allocator's. */
bool allocators_own_code(uintptr_t return_address);

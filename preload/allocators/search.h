/* Finding an allocator's functions among a module's symbols. No malloc. Call on the cold stack. */
#pragma once

#include "preload/allocators/functions.h"
#include "tagger/elf/hook_plan.h"

#include <link.h>

enum { FUNCTIONS_MAX = 512, MAPPERS_MAX = 64 };

struct code_range {
    uint64_t start, size;
};

struct findings {
    uint64_t heap_visitor;                  /* mi_heap_visit_blocks, or 0 */
    struct code_range mappers[MAPPERS_MAX]; /* the functions in which it calls mmap */
    size_t mapper_count;
    const char *cloned; /* a function that the compiler made a copy of, with other arguments */
    bool is_cut;        /* there was no room for all */
    bool has_own_names; /* some function is called by a name that libc and C++ don't have */
    bool is_wrapped;    /* some function was left out, since a wrapper counts its calls */
    size_t count;
    struct plan plans[FUNCTIONS_MAX]; /* by address, one to each */
};

/* `families` has a bit for each that the module is known to hold. The result lasts until the next
 * search, and points into the images. */
struct findings *search_module(const struct link_map *module, const struct image *image,
                               const struct image *debug, unsigned families);

static inline const struct allocator_function *function_of_plan(const struct plan *plan) {
    return (const struct allocator_function *)(plan->wanted_for);
}

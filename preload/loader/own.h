/* Loading the libraries that heaptag itself uses. They stay out of the program's symbol look-up,
 * and what the loader allocates for them comes from a small arena, not from the program's heap. */
#pragma once

#include "tagger/cpu/x86_64.h"

#include <link.h>

enum { OWN_ARENA_BYTES = 128 << 10 };
extern INTERNAL char own_arena[OWN_ARENA_BYTES];

/* Whether dlopen is safe from a wrapper that `caller` called, at the program's start. */
bool own_may_load(const void *caller);

/* The library, or NULL. Takes the loader's lock: hold none of ours. The gate must be shut. */
struct link_map *own_load(const char *name);

/* Zeroed memory while this thread is in own_load; otherwise, or when there is no more, NULL. */
void *own_allocate(size_t size);

/* Whether the loader's allocations have been reaching our wrappers. */
bool own_arena_used(void);

/* Such a block is never freed. */
ALWAYS_INLINE bool own_holds(const void *block) {
    return (uintptr_t)block - (uintptr_t)own_arena < OWN_ARENA_BYTES;
}

size_t own_size(const void *block);

/* Saying what of an allocator could not be hooked, and what to do about it. No malloc, no lock. */
#pragma once

#include "preload/allocators/search.h"
#include "tagger/format/limits.h"

struct shortfall {
    enum limit_id limit;
    char text[280]; /* empty if every call is counted */
};

/* Once the functions that were found have been patched or refused. `has_symbols` is false for a
 * stripped file with no debug file. */
void shortfall_of(struct shortfall *shortfall, const struct link_map *module,
                  const struct image *image, const struct findings *found, unsigned families,
                  bool has_symbols);

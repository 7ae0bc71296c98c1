/* Telling whether a module holds jemalloc, tcmalloc or mimalloc. No malloc and no lock. */
#pragma once

#include "tagger/elf/image.h"

#include <link.h>

enum family { FAMILY_NONE, FAMILY_JEMALLOC, FAMILY_TCMALLOC, FAMILY_MIMALLOC, FAMILY_COUNT };
extern const char *const family_names[FAMILY_COUNT];

/* False for nearly every module that holds none of them. It reads only the loader's tables, so it
 * works before the module is relocated, and while this library is. */
bool signs_suggest_allocator(const struct link_map *module);

/* Whether it exports a malloc under a usual prefix. The same holds. */
bool signs_of_prefix(const struct link_map *module);

/* A bit for each family whose messages are in the module, which a stripped file still has. */
unsigned signs_of_families(const struct link_map *module, const struct image *image);

/* Whether its file is named as a family's own library is, and so holds nothing else. */
bool signs_of_own_library(const struct link_map *module);

/* The symbols that a stripped file has elsewhere: in a debug file, or packed in .gnu_debugdata. The
 * process and the command look in the same places, so that rules see the names that reports print.
 * No malloc and no lock; needs 8 KB of stack and the file system. */
#pragma once

#include "tagger/elf/image.h"

/* The folders to look in, between colons: those of HEAPTAG_DEBUG_DIR, debuginfod's caches and
 * /usr/lib/debug. `variable` gives NULL for one that is unset or empty. */
void debug_folders_list(char *folders, size_t size, const char *(*variable)(const char *name));

/* What is known of a file whose debug file is wanted. */
struct debug_query {
    const char *path;
    struct span build_id; /* may be empty */
    const char *link;     /* from .gnu_debuglink, or NULL */
    uint32_t checksum;    /* likewise */
};

struct debug_query debug_query_of(const struct image *image, const char *path);
/* Whether a file is of the same build. */
bool debug_query_fits(const struct debug_query *query, const struct image *candidate);

/* Offers each path where the debug file may be, until one is taken. */
bool debug_paths_each(const struct debug_query *query, const char *folders,
                      bool (*take)(void *context, const char *path), void *context);

/* These two give an empty image if there is nothing to add to the file's own symbols. Free the
 * result's file with os_unmap_file. */
struct image debug_symbols_unpack(const struct image *image);
/* From a debug file, or else unpacked. */
struct image debug_symbols_open(const struct image *image, const char *path, const char *folders);

/* False for libc and the loader. A broad glob must not patch their insides just because their debug
 * files are installed. */
bool debug_symbols_suit_hooks(const struct image *image);

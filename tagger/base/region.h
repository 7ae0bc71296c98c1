/* Zeroed memory that grows in place, so that pointers into it stay good and no lock guards reading.
 * Regions lie far from all else and map only what they use: a large reservation would count against
 * RLIMIT_AS and make mlockall fail. Growth takes the region's lock. No malloc. */
#pragma once

#include "tagger/base/atomic.h"
#include "tagger/base/lock.h"
#include "tagger/cpu/cpu.h"

#include <stddef.h>

struct region {
    char *start;
    _Atomic size_t ready; /* bytes that may be touched */
    size_t mapped;
    size_t capacity;
    bool in_file;
    bool reserved; /* what is mapped but not ready is closed */
    struct lock lock;
};

/* A private region needs no more than its capacity, and is mapped when first reached. */
#define REGION(bytes) ((struct region){.capacity = (bytes)})

/* Puts an unused region in a sparse file, which may be closed afterwards. Gives 0 or a negative
 * errno. */
long region_open_file(struct region *region, int descriptor, uint64_t offset);

/* Unmaps it, leaving it unused with the same capacity. */
void region_close(struct region *region);

bool region_grow(struct region *region, size_t size);

/* Makes the first `size` bytes usable. False past the capacity, or when memory or disk is short. */
ALWAYS_INLINE bool region_reach(struct region *region, size_t size) {
    return LIKELY(size <= LOAD_ACQUIRE(region->ready)) || region_grow(region, size);
}

struct regions_resident {
    int64_t bytes, in_file_bytes;
};

/* What is in memory of all regions; 0 if the kernel won't say. Not for a small stack. */
struct regions_resident regions_resident(void);

enum { REGIONS_LISTED = 256 };

struct region_list {
    size_t count;
    struct {
        void *start;
        size_t size;
    } rows[REGIONS_LISTED];
};

/* Adds the mapping of each to an empty list. */
void regions_list(struct region_list *list);

/* In a forked child: frees the locks that other threads held. */
void regions_after_fork(void);

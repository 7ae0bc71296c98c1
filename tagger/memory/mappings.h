/* The accounts of the program's own mappings: which pages each cell has mapped and not yet lost to
 * munmap or to a mapping over them. The allocator's ranges are known too, but not counted.
 * No malloc. Each call takes the map's lock, which comes before the ledger's. */
#pragma once

#include "tagger/ledger/ledger.h"

struct range_map {
    struct ledger *ledger;
    struct lock lock;
    /* The ledger has a copy for readers. This one is private, and so frozen at a fork. */
    struct region ranges;
    uint32_t range_count;
    struct region record_ids; /* by cell, or inherited tag, and kind */
};

/* For a zeroed map, and again in a forked child, which inherits what was mapped. Until then
 * only the allocator's ranges may be added. */
void range_map_open(struct range_map *map, struct ledger *ledger);

/* Counts a mapping that the kernel has just made. Cell 0 stands for the allocator. */
void range_map_add(struct range_map *map, uintptr_t start, size_t size, uint32_t cell,
                   enum mapping_kind kind);

/* Must come before the real munmap or mremap: afterwards another thread may own the addresses.
 * Gives the lowest piece that it removed, which is empty if there was none. */
struct range_record range_map_remove(struct range_map *map, uintptr_t start, size_t size);

/* The range that holds an address; empty if there is none. */
struct range_record range_map_find(struct range_map *map, uintptr_t address);

/* Puts back a piece, after a call that failed. */
void range_map_restore(struct range_map *map, struct range_record piece);

/* The index of the first range that starts below `address`, or `count`. Takes no lock. */
uint32_t ranges_first_below(const struct range_record *ranges, uint32_t count, uint64_t address);

/* Which cell and size each live block has, by address, kept apart from the blocks themselves.
 *
 * An entry is 32 bits. The coarse plane has one for every 32 bytes of address space, the fine plane
 * one for every 8, for the blocks that may share a coarse entry. A large block's size lies in the
 * two entries after its first, which it covers too.
 *
 * Only a block's owner touches its entries, so there is no lock but for adding a leaf. No malloc.
 * A forked child's copy is frozen at the fork. */
#pragma once

#include "tagger/base/region.h"

typedef _Atomic uint32_t block_entry;

enum {
    COARSE_SHIFT = 5,
    FINE_SHIFT = 3,
    LEAF_SHIFT = 22, /* a leaf covers 4 MiB */
    BRANCH_SHIFT = 36,
    BRANCH_LEAVES = 1 << (BRANCH_SHIFT - LEAF_SHIFT),
    PLANE_BRANCHES = 1 << (ADDRESS_BITS - BRANCH_SHIFT),

    /* An entry: the cell, bit 4 of the address, and a size or one of these marks. */
    ENTRY_CELL_SHIFT = 9,
    ENTRY_HALF_SHIFT = 4,
    ENTRY_SIZE_MASK = 0xff,
    ENTRY_PART = 0xfe, /* the other 24 bits are part of a large block's size */
    ENTRY_LARGE = 0xff,
};

struct branch {
    block_entry *_Atomic leaves[BRANCH_LEAVES];
};

struct plane {
    struct branch *_Atomic branches[PLANE_BRANCHES];
};

struct blockmap {
    /* The least size at which blocks aligned to 16 can't share 32 bytes: 0 for glibc, else 17. */
    size_t coarse_from;
    struct plane coarse;
    struct plane fine;
    struct region memory;
    size_t memory_used;
    struct lock lock;
};

struct block {
    uint32_t cell; /* 0 for no block */
    size_t size;
};

typedef void block_visitor(void *context, struct block block);

/* For a zeroed map. */
void blockmap_open(struct blockmap *map, size_t coarse_from);

ALWAYS_INLINE block_entry *plane_entry(struct plane *plane, unsigned shift, uintptr_t address) {
    struct branch *branch =
        LOAD_ACQUIRE(plane->branches[address >> BRANCH_SHIFT & (PLANE_BRANCHES - 1)]);
    if (UNLIKELY(!branch)) return NULL;
    block_entry *leaf = LOAD_ACQUIRE(branch->leaves[address >> LEAF_SHIFT & (BRANCH_LEAVES - 1)]);
    if (UNLIKELY(!leaf)) return NULL;
    return leaf + ((address & ((1U << LEAF_SHIFT) - 1)) >> shift);
}

ALWAYS_INLINE uint32_t entry_for(uintptr_t address, uint32_t cell, size_t size_or_mark) {
    return cell << ENTRY_CELL_SHIFT | (uint32_t)((address & 16) << ENTRY_HALF_SHIFT | size_or_mark);
}

ALWAYS_INLINE bool entry_starts_at(uint32_t entry, uintptr_t address) {
    return entry && !((entry >> ENTRY_HALF_SHIFT ^ address) & 16);
}

/* The usual case of blockmap_put. False, with nothing done, for any other. */
ALWAYS_INLINE bool blockmap_put_quickly(struct blockmap *map, uintptr_t address,
                                        struct block block) {
    if (UNLIKELY(block.size >= ENTRY_PART || block.size < map->coarse_from || address & 15))
        return false;
    block_entry *entry = plane_entry(&map->coarse, COARSE_SHIFT, address);
    if (UNLIKELY(!entry || LOAD_RELAXED(*entry))) return false;
    STORE_RELAXED(*entry, entry_for(address, block.cell, block.size));
    return true;
}

/* Enters a block. Any block found in its place was freed unseen, and goes to `missed`. False when
 * there is no memory. */
bool blockmap_put(struct blockmap *map, uintptr_t address, struct block block,
                  block_visitor *missed, void *context);

/* The usual case of blockmap_take. False, with nothing done, for any other. */
ALWAYS_INLINE bool blockmap_take_quickly(struct blockmap *map, uintptr_t address,
                                         struct block *block) {
    block_entry *entry = plane_entry(&map->coarse, COARSE_SHIFT, address);
    if (UNLIKELY(!entry || address & 15)) return false;
    uint32_t found = LOAD_RELAXED(*entry);
    *block = (struct block){found >> ENTRY_CELL_SHIFT, found & ENTRY_SIZE_MASK};
    if (UNLIKELY(!entry_starts_at(found, address) || block->size >= ENTRY_PART)) return false;
    STORE_RELAXED(*entry, 0);
    return true;
}

/* Removes the block at this address, if there is one. `ordinary` tells whether it was in the coarse
 * plane. */
struct block blockmap_take(struct blockmap *map, uintptr_t address, bool *ordinary);

/* Moves a block to the fine plane, so that its free is not ordinary and can be noticed. */
void blockmap_watch(struct blockmap *map, uintptr_t address);

/* Visits every block. No other thread may be using the map. */
void blockmap_each(struct blockmap *map, block_visitor *visit, void *context);

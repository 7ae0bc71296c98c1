/* Which cell and size each live block has, by address, kept apart from the blocks themselves.
 *
 * An entry is 32 bits. The coarse plane has one for every 32 bytes of address space, the fine plane
 * one for every 8, for the blocks that may share a coarse entry. A large block's size lies in the
 * two entries after its first, which it covers too.
 *
 * Only a block's owner touches its entries, so there is no lock but for adding a leaf, and
 * during a sweep (sweep.h). No malloc. A forked child's copy is frozen at the fork. */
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
    SHORTCUTS = 1 << 14,
    COARSE_FROM_PACKED = 17, /* for an allocator that has blocks of 16 bytes */

    /* An entry: the cell, bit 4 of the address, and a size or one of these marks. */
    ENTRY_CELL_SHIFT = 9,
    ENTRY_HALF_SHIFT = 4,
    ENTRY_SIZE_MASK = 0xff,
    ENTRY_PART = 0xfe, /* the other 24 bits are part of a large block's size */
    ENTRY_LARGE = 0xff,
    PART_SHIFT = 8,
    PART_BITS = 24,
};

struct branch {
    block_entry *_Atomic leaves[BRANCH_LEAVES];
};

struct plane {
    struct branch *_Atomic branches[PLANE_BRANCHES];
};

/* One load finds a coarse leaf this way. The first leaf to want a shortcut keeps it. */
struct shortcut {
    _Atomic uintptr_t start; /* of the addresses that the leaf covers */
    uintptr_t origin;        /* where the entry for address 0 would be, were the leaf endless */
};

struct blockmap {
    struct shortcut shortcuts[SHORTCUTS];
    /* The least size at which blocks aligned to 16 can't share 32 bytes; 0 for glibc. */
    size_t coarse_from;
    struct plane coarse;
    struct plane fine;
    struct region memory;
    size_t memory_used;
    struct lock lock;
    _Atomic bool sweeping;
};

struct block {
    uint32_t cell; /* 0 for no block */
    size_t size;
};

typedef void block_visitor(void *context, struct block block);

/* For a zeroed map. */
void blockmap_open(struct blockmap *map, size_t coarse_from);

/* The extra page is for the size of a large block at the leaf's very end. */
ALWAYS_INLINE size_t blockmap_leaf_bytes(unsigned shift) {
    return (sizeof(block_entry) << (LEAF_SHIFT - shift)) + PAGE_BYTES;
}

ALWAYS_INLINE struct shortcut *blockmap_shortcut(struct blockmap *map, uintptr_t address) {
    return &map->shortcuts[(address >> LEAF_SHIFT) % SHORTCUTS];
}

/* Whether the address is aligned to 16 and its coarse leaf has a shortcut. */
ALWAYS_INLINE bool blockmap_coarse_entry(struct blockmap *map, uintptr_t address,
                                         block_entry **entry) {
    const struct shortcut *shortcut = blockmap_shortcut(map, address);
    if (UNLIKELY(LOAD_ACQUIRE(shortcut->start) != (address & (UINTPTR_MAX << LEAF_SHIFT | 15))))
        return false;
    *entry = (block_entry *)(shortcut->origin + (address >> COARSE_SHIFT) * sizeof **entry);
    return true;
}

ALWAYS_INLINE uint32_t entry_for(uintptr_t address, uint32_t cell, size_t size_or_mark) {
    return cell << ENTRY_CELL_SHIFT | (uint32_t)((address & 16) << ENTRY_HALF_SHIFT | size_or_mark);
}

/* Enters a block, unless an entry that it needs is taken. */
ALWAYS_INLINE bool entry_put(block_entry *entry, uintptr_t address, struct block block) {
    if (LIKELY(block.size < ENTRY_PART)) {
        if (UNLIKELY(LOAD_RELAXED(entry[0]))) return false;
        STORE_RELAXED(entry[0], entry_for(address, block.cell, block.size));
        return true;
    }
    if (UNLIKELY(LOAD_RELAXED(entry[0]) | LOAD_RELAXED(entry[1]) | LOAD_RELAXED(entry[2])))
        return false;
    STORE_RELAXED(entry[1], (uint32_t)(block.size << PART_SHIFT) | ENTRY_PART);
    STORE_RELAXED(entry[2], (uint32_t)(block.size >> PART_BITS << PART_SHIFT) | ENTRY_PART);
    STORE_RELEASE(entry[0], entry_for(address, block.cell, ENTRY_LARGE));
    return true;
}

ALWAYS_INLINE size_t entry_large_size(block_entry *entry) {
    return LOAD_RELAXED(entry[1]) >> PART_SHIFT | (size_t)(LOAD_RELAXED(entry[2]) >> PART_SHIFT)
                                                      << PART_BITS;
}

/* The block that starts at this address. Where the entry is empty it may give cell 0 instead of
 * false. */
ALWAYS_INLINE bool entry_read(block_entry *entry, uintptr_t address, struct block *block) {
    uint32_t found = LOAD_RELAXED(*entry);
    /* If the block starts in the granule's other half, this is neither a size nor a mark. */
    size_t size = (found ^ entry_for(address, 0, 0)) % (1U << ENTRY_CELL_SHIFT);
    *block = (struct block){found >> ENTRY_CELL_SHIFT, size};
    if (LIKELY(size < ENTRY_PART)) return true;
    if (size != ENTRY_LARGE) return false;
    block->size = entry_large_size(entry);
    return true;
}

ALWAYS_INLINE void entry_clear(block_entry *entry, struct block block) {
    if (UNLIKELY(block.size >= ENTRY_PART)) {
        STORE_RELAXED(entry[1], 0);
        STORE_RELAXED(entry[2], 0);
    }
    STORE_RELAXED(entry[0], 0);
}

/* Removes a block, if one starts at this address. */
ALWAYS_INLINE bool entry_take(block_entry *entry, uintptr_t address, struct block *block) {
    if (!entry_read(entry, address, block) || UNLIKELY(!block->cell)) return false;
    entry_clear(entry, *block);
    return true;
}

/* Whether a block of this size belongs in a coarse entry that has a shortcut. */
ALWAYS_INLINE bool blockmap_quick_entry(struct blockmap *map, uintptr_t address, size_t size,
                                        block_entry **entry) {
    return LIKELY(size >= map->coarse_from) && blockmap_coarse_entry(map, address, entry);
}

/* The usual case of blockmap_put. False, with nothing done, for any other. */
ALWAYS_INLINE bool blockmap_put_quickly(struct blockmap *map, uintptr_t address,
                                        struct block block) {
    block_entry *entry;
    return blockmap_quick_entry(map, address, block.size, &entry) &&
           entry_put(entry, address, block);
}

/* Enters a block. Any block found in its place was freed unseen, and goes to `missed`. False when
 * there is no memory. */
bool blockmap_put(struct blockmap *map, uintptr_t address, struct block block,
                  block_visitor *missed, void *context);

/* The usual case of blockmap_take. False, with nothing done, for any other. */
ALWAYS_INLINE bool blockmap_take_quickly(struct blockmap *map, uintptr_t address,
                                         struct block *block) {
    block_entry *entry;
    return blockmap_coarse_entry(map, address, &entry) && entry_take(entry, address, block);
}

/* Removes the block at this address, if there is one. `ordinary` tells whether it was in the coarse
 * plane. */
struct block blockmap_take(struct blockmap *map, uintptr_t address, bool *ordinary);

/* Moves a block to the fine plane, so that its free is not ordinary and can be noticed. */
void blockmap_watch(struct blockmap *map, uintptr_t address);

/* Visits every block. No other thread may be using the map. */
void blockmap_each(struct blockmap *map, block_visitor *visit, void *context);

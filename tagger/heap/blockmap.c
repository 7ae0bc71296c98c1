#include "tagger/heap/blockmap.h"

enum { PART_SHIFT = 8, PART_BITS = 24, PARTS = 2 };

void blockmap_open(struct blockmap *map, size_t coarse_from) {
    map->coarse_from = coarse_from;
    map->memory = REGION(UINT64_C(1) << 39);
}

static void *carve(struct blockmap *map, size_t size) {
    if (!region_reach(&map->memory, map->memory_used + size)) return NULL;
    map->memory_used += size;
    return map->memory.start + map->memory_used - size;
}

static size_t leaf_entries(unsigned shift) {
    return (size_t)1 << (LEAF_SHIFT - shift);
}

static __attribute__((noinline)) void add_leaf(struct blockmap *map, struct plane *plane,
                                               unsigned shift, uintptr_t address) {
    lock_take(&map->lock);
    size_t index = address >> BRANCH_SHIFT & (PLANE_BRANCHES - 1);
    struct branch *branch = LOAD_RELAXED(plane->branches[index]);
    if (!branch) {
        branch = carve(map, sizeof *branch);
        STORE_RELEASE(plane->branches[index], branch);
    }
    index = address >> LEAF_SHIFT & (BRANCH_LEAVES - 1);
    /* The extra page is for the size of a large block at the leaf's very end. */
    if (branch && !LOAD_RELAXED(branch->leaves[index]))
        STORE_RELEASE(branch->leaves[index],
                      carve(map, leaf_entries(shift) * sizeof(block_entry) + PAGE_BYTES));
    lock_release(&map->lock);
}

static bool is_part(uint32_t entry) {
    return (entry & ENTRY_SIZE_MASK) == ENTRY_PART;
}

ALWAYS_INLINE struct block read_block(block_entry *entry) {
    uint32_t first = LOAD_RELAXED(*entry);
    struct block block = {first >> ENTRY_CELL_SHIFT, first & ENTRY_SIZE_MASK};
    if (block.size == ENTRY_LARGE)
        block.size = LOAD_RELAXED(entry[1]) >> PART_SHIFT |
                     (size_t)(LOAD_RELAXED(entry[2]) >> PART_SHIFT) << PART_BITS;
    return block;
}

ALWAYS_INLINE struct block remove_block(block_entry *entry) {
    struct block block = read_block(entry);
    STORE_RELAXED(entry[0], 0);
    if (block.size >= ENTRY_PART) {
        STORE_RELAXED(entry[1], 0);
        STORE_RELAXED(entry[2], 0);
    }
    return block;
}

static __attribute__((noinline)) void evict(block_entry *entry, unsigned count,
                                            block_visitor *missed, void *context) {
    for (unsigned i = 0; i < count; i++) {
        block_entry *first = &entry[i];
        if (!LOAD_RELAXED(*first)) continue;
        while (is_part(LOAD_RELAXED(*first))) first--;
        struct block block = remove_block(first);
        if (block.cell && missed) missed(context, block);
    }
}

ALWAYS_INLINE bool put_in(struct blockmap *map, struct plane *plane, unsigned shift,
                          uintptr_t address, struct block block, block_visitor *missed,
                          void *context) {
    block_entry *entry = plane_entry(plane, shift, address);
    if (UNLIKELY(!entry)) {
        add_leaf(map, plane, shift, address);
        entry = plane_entry(plane, shift, address);
        if (!entry) return false;
    }
    if (block.size < ENTRY_PART) {
        if (UNLIKELY(LOAD_RELAXED(entry[0]))) evict(entry, 1, missed, context);
        STORE_RELAXED(entry[0], entry_for(address, block.cell, block.size));
        return true;
    }
    if (UNLIKELY(LOAD_RELAXED(entry[0]) | LOAD_RELAXED(entry[1]) | LOAD_RELAXED(entry[2])))
        evict(entry, 1 + PARTS, missed, context);
    STORE_RELAXED(entry[1], (uint32_t)(block.size << PART_SHIFT) | ENTRY_PART);
    STORE_RELAXED(entry[2], (uint32_t)(block.size >> PART_BITS << PART_SHIFT) | ENTRY_PART);
    STORE_RELEASE(entry[0], entry_for(address, block.cell, ENTRY_LARGE));
    return true;
}

bool blockmap_put(struct blockmap *map, uintptr_t address, struct block block,
                  block_visitor *missed, void *context) {
    if (block.size >= map->coarse_from && !(address & 15))
        return put_in(map, &map->coarse, COARSE_SHIFT, address, block, missed, context);
    return put_in(map, &map->fine, FINE_SHIFT, address, block, missed, context);
}

ALWAYS_INLINE struct block take_from(struct plane *plane, unsigned shift, uintptr_t address) {
    block_entry *entry = plane_entry(plane, shift, address);
    uint32_t found = entry ? LOAD_RELAXED(*entry) : 0;
    if (!entry_starts_at(found, address) || is_part(found)) return (struct block){0};
    return remove_block(entry);
}

struct block blockmap_take(struct blockmap *map, uintptr_t address, bool *ordinary) {
    struct block block = {0};
    if (!(address & 15)) block = take_from(&map->coarse, COARSE_SHIFT, address);
    *ordinary = block.cell != 0;
    return *ordinary ? block : take_from(&map->fine, FINE_SHIFT, address);
}

void blockmap_watch(struct blockmap *map, uintptr_t address) {
    struct block block = take_from(&map->coarse, COARSE_SHIFT, address);
    if (block.cell && !put_in(map, &map->fine, FINE_SHIFT, address, block, NULL, NULL))
        blockmap_put(map, address, block, NULL, NULL);
}

static void each_in_leaf(block_entry *leaf, size_t count, block_visitor *visit, void *context) {
    for (size_t i = 0; i < count; i++) {
        uint32_t entry = LOAD_RELAXED(leaf[i]);
        if (entry && !is_part(entry)) visit(context, read_block(&leaf[i]));
    }
}

static void each_in(struct plane *plane, unsigned shift, block_visitor *visit, void *context) {
    for (size_t i = 0; i < PLANE_BRANCHES; i++) {
        struct branch *branch = LOAD_RELAXED(plane->branches[i]);
        for (size_t j = 0; branch && j < BRANCH_LEAVES; j++) {
            block_entry *leaf = LOAD_RELAXED(branch->leaves[j]);
            if (leaf) each_in_leaf(leaf, leaf_entries(shift), visit, context);
        }
    }
}

void blockmap_each(struct blockmap *map, block_visitor *visit, void *context) {
    each_in(&map->coarse, COARSE_SHIFT, visit, context);
    each_in(&map->fine, FINE_SHIFT, visit, context);
}

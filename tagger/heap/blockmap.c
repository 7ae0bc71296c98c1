#include "tagger/heap/blockmap.h"

void blockmap_open(struct blockmap *map, size_t coarse_from) {
    map->coarse_from = coarse_from;
    map->shortcuts[0].start = UINTPTR_MAX; /* or it would seem to be the lowest leaf's */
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

static void add_shortcut(struct blockmap *map, uintptr_t start, block_entry *leaf) {
    struct shortcut *shortcut = blockmap_shortcut(map, start);
    if (LOAD_RELAXED(shortcut->start)) return;
    shortcut->origin = (uintptr_t)leaf - (start >> COARSE_SHIFT) * sizeof *leaf;
    STORE_RELEASE(shortcut->start, start);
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
    if (branch && !LOAD_RELAXED(branch->leaves[index])) {
        block_entry *leaf = carve(map, blockmap_leaf_bytes(shift));
        STORE_RELEASE(branch->leaves[index], leaf);
        if (leaf && plane == &map->coarse)
            add_shortcut(map, address >> LEAF_SHIFT << LEAF_SHIFT, leaf);
    }
    lock_release(&map->lock);
}

static block_entry *plane_entry(struct plane *plane, unsigned shift, uintptr_t address) {
    struct branch *branch =
        LOAD_ACQUIRE(plane->branches[address >> BRANCH_SHIFT & (PLANE_BRANCHES - 1)]);
    if (UNLIKELY(!branch)) return NULL;
    block_entry *leaf = LOAD_ACQUIRE(branch->leaves[address >> LEAF_SHIFT & (BRANCH_LEAVES - 1)]);
    if (UNLIKELY(!leaf)) return NULL;
    return leaf + ((address & ((1U << LEAF_SHIFT) - 1)) >> shift);
}

static bool is_part(uint32_t entry) {
    return (entry & ENTRY_SIZE_MASK) == ENTRY_PART;
}

static struct block read_block(block_entry *entry) {
    uint32_t first = LOAD_RELAXED(*entry);
    size_t size = first & ENTRY_SIZE_MASK;
    return (struct block){first >> ENTRY_CELL_SHIFT,
                          size == ENTRY_LARGE ? entry_large_size(entry) : size};
}

/* Clears the first taken entry from this one on, and the rest of its block's. */
static struct block evict(block_entry *entry) {
    while (!LOAD_RELAXED(*entry)) entry++;
    block_entry *taken = entry;
    while (is_part(LOAD_RELAXED(*entry))) entry--;
    struct block block = read_block(entry);
    entry_clear(entry, block);
    STORE_RELAXED(*taken, 0); /* a fork can leave a part with no block before it */
    return block;
}

static __attribute__((noinline)) bool put_under_lock(struct blockmap *map, block_entry *entry,
                                                     uintptr_t address, struct block block) {
    lock_take(&map->lock);
    bool entered = entry_put(entry, address, block);
    lock_release(&map->lock);
    return entered;
}

/* A sweep waits only for the puts of allocations, so any other must be `locked`. */
ALWAYS_INLINE bool put_in(struct blockmap *map, struct plane *plane, unsigned shift,
                          uintptr_t address, struct block block, block_visitor *missed,
                          void *context, bool locked) {
    block_entry *entry = plane_entry(plane, shift, address);
    if (UNLIKELY(!entry)) {
        add_leaf(map, plane, shift, address);
        entry = plane_entry(plane, shift, address);
        if (!entry) return false;
    }
    while (!(locked || UNLIKELY(LOAD_ACQUIRE(map->sweeping))
                 ? put_under_lock(map, entry, address, block)
                 : entry_put(entry, address, block))) {
        struct block stale = evict(entry);
        if (stale.cell && missed) missed(context, stale);
    }
    return true;
}

bool blockmap_put(struct blockmap *map, uintptr_t address, struct block block,
                  block_visitor *missed, void *context) {
    if (block.size >= map->coarse_from && !(address & 15))
        return put_in(map, &map->coarse, COARSE_SHIFT, address, block, missed, context, false);
    return put_in(map, &map->fine, FINE_SHIFT, address, block, missed, context, false);
}

ALWAYS_INLINE struct block take_from(struct plane *plane, unsigned shift, uintptr_t address) {
    block_entry *entry = plane_entry(plane, shift, address);
    struct block block;
    return entry && entry_take(entry, address, &block) ? block : (struct block){0};
}

struct block blockmap_take(struct blockmap *map, uintptr_t address, bool *ordinary) {
    struct block block = {0};
    if (!(address & 15)) block = take_from(&map->coarse, COARSE_SHIFT, address);
    *ordinary = block.cell != 0;
    return *ordinary ? block : take_from(&map->fine, FINE_SHIFT, address);
}

void blockmap_watch(struct blockmap *map, uintptr_t address) {
    struct block block = take_from(&map->coarse, COARSE_SHIFT, address);
    if (block.cell && !put_in(map, &map->fine, FINE_SHIFT, address, block, NULL, NULL, true))
        put_in(map, &map->coarse, COARSE_SHIFT, address, block, NULL, NULL, true);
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

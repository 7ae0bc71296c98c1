#include "tagger/heap/sweep.h"

#include "tagger/base/os.h"

#include <sys/mman.h>

enum {
    SHORTCUT_CLOSED = 16, /* no address that is compared with a shortcut's start has this bit */
    BATCH_LEAVES = 64,    /* which bounds the time for which puts are slow */
    EMPTY_PAGES_LEAST = 4,
    LEAF_PAGES_MAX = (sizeof(block_entry) << (LEAF_SHIFT - FINE_SHIFT)) / 4096 + 1,
};

struct leaf {
    char *memory;
    size_t pages;
    struct shortcut *shortcut; /* NULL if it has none */
};

/* Too large for the stack of a wrapper. */
static struct leaf batch[BATCH_LEAVES];
static unsigned batch_count;
static unsigned char resident[LEAF_PAGES_MAX];

/* Fills `resident`, so that no page is brought in by looking at it. Gives how many are. */
static size_t find_resident(const struct leaf *leaf) {
    bool known = OS_CALL(SYS_mincore, leaf->memory, leaf->pages * PAGE_BYTES, resident) == 0;
    size_t count = 0;
    for (size_t page = 0; page < leaf->pages; page++) count += resident[page] &= known;
    return count;
}

static bool is_spare(const struct leaf *leaf, size_t page) {
    if (page == leaf->pages || !resident[page]) return false;
    block_entry *entry = (block_entry *)(leaf->memory + page * PAGE_BYTES);
    for (block_entry *end = entry + PAGE_BYTES / sizeof *entry; entry < end; entry += 4)
        if (LOAD_RELAXED(entry[0]) | LOAD_RELAXED(entry[1]) | LOAD_RELAXED(entry[2]) |
            LOAD_RELAXED(entry[3]))
            return false;
    return true;
}

static bool is_worth_closing(const struct leaf *leaf) {
    unsigned spare = 0;
    for (size_t page = 0; page < leaf->pages && spare < EMPTY_PAGES_LEAST; page++)
        spare += is_spare(leaf, page);
    return spare == EMPTY_PAGES_LEAST;
}

static size_t release_spare_pages(struct blockmap *map, const struct leaf *leaf) {
    size_t given = 0;
    find_resident(leaf);
    lock_take(&map->lock);
    for (size_t first = 0, end; first < leaf->pages; first = end + 1) {
        for (end = first; is_spare(leaf, end);) end++;
        size_t size = (end - first) * PAGE_BYTES;
        if (size &&
            OS_CALL(SYS_madvise, leaf->memory + first * PAGE_BYTES, size, MADV_DONTNEED) == 0)
            given += size;
    }
    lock_release(&map->lock);
    return given;
}

static void sweep_batch(struct blockmap *map, bool (*await_puts)(void), struct sweep *sweep) {
    if (!batch_count) return;
    atomic_store(&map->sweeping, true);
    for (unsigned i = 0; i < batch_count; i++)
        if (batch[i].shortcut) batch[i].shortcut->start |= SHORTCUT_CLOSED;
    sweep->unfinished = !await_puts();
    for (unsigned i = 0; i < batch_count; i++) {
        if (!sweep->unfinished) sweep->given_bytes += release_spare_pages(map, &batch[i]);
        if (batch[i].shortcut) batch[i].shortcut->start &= ~(uintptr_t)SHORTCUT_CLOSED;
    }
    atomic_store(&map->sweeping, false);
    batch_count = 0;
}

static void sweep_plane(struct blockmap *map, struct plane *plane, unsigned shift,
                        bool (*await_puts)(void), struct sweep *sweep) {
    for (uintptr_t i = 0; i < PLANE_BRANCHES; i++) {
        struct branch *branch = LOAD_ACQUIRE(plane->branches[i]);
        for (uintptr_t j = 0; branch && j < BRANCH_LEAVES && !sweep->unfinished; j++) {
            struct leaf leaf = {(char *)LOAD_ACQUIRE(branch->leaves[j]),
                                blockmap_leaf_bytes(shift) / PAGE_BYTES, NULL};
            if (!leaf.memory) continue;
            sweep->kept_bytes += find_resident(&leaf) * PAGE_BYTES;
            if (!is_worth_closing(&leaf)) continue;
            uintptr_t start = i << BRANCH_SHIFT | j << LEAF_SHIFT;
            struct shortcut *shortcut = blockmap_shortcut(map, start);
            /* A new leaf gets its shortcut under the lock, just after it appears. */
            lock_take(&map->lock);
            if (plane == &map->coarse && LOAD_RELAXED(shortcut->start) == start)
                leaf.shortcut = shortcut;
            lock_release(&map->lock);
            batch[batch_count++] = leaf;
            if (batch_count == BATCH_LEAVES) sweep_batch(map, await_puts, sweep);
        }
    }
}

struct sweep sweep_map(struct blockmap *map, bool (*await_puts)(void)) {
    struct sweep sweep = {0};
    batch_count = 0;
    sweep_plane(map, &map->coarse, COARSE_SHIFT, await_puts, &sweep);
    sweep_plane(map, &map->fine, FINE_SHIFT, await_puts, &sweep);
    sweep_batch(map, await_puts, &sweep);
    sweep.kept_bytes -= sweep.given_bytes < sweep.kept_bytes ? sweep.given_bytes : sweep.kept_bytes;
    return sweep;
}

void sweep_abandon(struct blockmap *map) {
    if (!map->sweeping) return;
    for (size_t i = 0; i < SHORTCUTS; i++)
        if (map->shortcuts[i].start % (1 << LEAF_SHIFT) == SHORTCUT_CLOSED)
            map->shortcuts[i].start -= SHORTCUT_CLOSED;
    map->sweeping = false;
}

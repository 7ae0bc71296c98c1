/* The accounts of one process's heap: counting an allocation and a free.
 *
 * Each thread counts through an account of its own, with plain stores and no lock. Nothing here
 * calls malloc. A signal handler may read the ledger at any point, but must not use the account of
 * the thread that it interrupted. A forked child starts afresh, by way of inherit.h. */
#pragma once

#include "tagger/base/tree.h"
#include "tagger/heap/blockmap.h"
#include "tagger/heap/sampling.h"
#include "tagger/heap/texts.h"
#include "tagger/ledger/ledger.h"
#include "tagger/rules/rules.h"

/* What other threads need of a cell, kept out of the cache line that its own thread writes. */
struct cell_links {
    tree_link branches[2];
    _Atomic uint32_t remote;
    uint16_t thread;
    uint16_t first_freer; /* set before `remote` is released */
};

struct heap {
    struct blockmap blocks; /* first, so that one address serves it and the rest */
    /* The block map's cell numbers run on from the parent's after a fork. Up to this one they are
     * inherited; the ledger's own start after it. */
    uint32_t inherited_cells;
    uint32_t sample_bytes; /* the mean gap between samples; 0 when every block is counted */
    struct region cell_links;
    struct ledger ledger;

    const struct rules *rules;
    _Atomic bool matched[RULES_MAX]; /* by this process, or by a parent before the fork */
    void (*tick)(void);              /* if set, called as the published total moves */
    void (*moved)(int64_t total);    /* likewise, but only for each BALANCE_BATCH */
    struct region inherited_tags;    /* a uint16_t for each inherited cell */
    struct region call_links;
    struct region offshoots;
    _Atomic uint32_t offshoot_count;
    struct region node_groups;
    tree_link first_call;
    struct texts texts;
    uint64_t stack_budget;        /* see budget.h; 0 before heap_open means none */
    _Atomic uint64_t stack_bytes; /* how much of it is used */
    _Atomic bool noted_folding, noted_shortening, noted_dropping;

    struct lock lock; /* for adding modules and calls, and for the threads' records */
    uint32_t threads_in_use;

    _Alignas(CACHE_LINE) _Atomic int64_t published; /* live bytes, short of the open batches */
    _Atomic int64_t peak;
};

struct account {
    amount allocated;  /* by this thread, in all */
    int64_t net;       /* bytes that it allocated, less those that it freed */
    int64_t ceiling;   /* a free that finds `net` above this may be ending a peak */
    int64_t batch_top; /* `net` is published when it leaves this range */
    int64_t batch_bottom;
    uintptr_t last_block;
    struct thread_record *record;
    uint16_t thread;
    int64_t published_net;
    int64_t total_seen;
    int64_t high_water; /* see heap_high_water */
};

/* Once the ledger and block map are open. `rules` must outlive the heap. False without memory. */
bool heap_open(struct heap *heap, const struct rules *rules);

/* Adds the account's open batch to the total, and marks a peak if that is one. */
void heap_publish(struct heap *heap, struct account *account);

/* The highest that the account's `net` has been since the last call, which starts the next span.
 * The first call only starts one. */
int64_t heap_high_water(struct account *account);

/* The rare halves of the functions below. */
bool heap_enter_block(struct heap *heap, struct account *account, uintptr_t address,
                      struct block block);
void heap_count_foreign_free(struct heap *heap, struct account *account, struct block block);

ALWAYS_INLINE struct cell_links *heap_cell_links(const struct heap *heap, uint32_t cell) {
    return (struct cell_links *)heap->cell_links.start + cell;
}

/* A cell that is first touched after a peak saves what it held then. */
ALWAYS_INLINE void cell_save_peak(const struct heap *heap, struct cell_record *cell) {
    uint32_t peak_number = LOAD_RELAXED(heap->ledger.view.header->peak_number);
    if (UNLIKELY(LOAD_RELAXED(cell->peak_number) != peak_number)) {
        STORE_RELAXED(cell->at_peak_bytes, cell->live[BYTES]);
        STORE_RELEASE(cell->peak_number, peak_number);
    }
}

ALWAYS_INLINE size_t size_class(size_t size) {
    return 63U ^ (unsigned)__builtin_clzl(size << 1 | 1);
}

/* How many blocks a counted one stands for. */
ALWAYS_INLINE int64_t heap_weight(const struct heap *heap, struct block block) {
    return heap->sample_bytes ? sample_weight(heap->sample_bytes, block.size) : 1;
}

ALWAYS_INLINE amount amount_of(struct block block, int64_t weight) {
    return (amount){weight, weight * (int64_t)block.size};
}

/* What the block map is to hold for a block of the cell `id`. */
ALWAYS_INLINE struct block heap_block(const struct heap *heap, uint32_t id, size_t size) {
    return (struct block){heap->inherited_cells + id, size};
}

/* Counts a block that is in the block map. True if the account must now be published. */
ALWAYS_INLINE bool heap_add(struct heap *heap, struct account *account, uint32_t id,
                            uintptr_t address, size_t size, int64_t weight) {
    struct cell_record *cell = &heap->ledger.view.cells[id];
    amount change = amount_of((struct block){.size = size}, weight);
    cell_save_peak(heap, cell);
    amount_add(&cell->allocated, change);
    amount_add(&cell->live, change);
    BUMP(account->record->sizes[size_class(size)], (uint64_t)weight);
    account->allocated += change;
    account->last_block = address;
    account->net += weight * (int64_t)size;
    return account->net > account->batch_top;
}

ALWAYS_INLINE void heap_count_weighted_allocation(struct heap *heap, struct account *account,
                                                  uint32_t id, uintptr_t address, size_t size,
                                                  int64_t weight) {
    struct block block = heap_block(heap, id, size);
    if ((blockmap_put_quickly(&heap->blocks, address, block) ||
         heap_enter_block(heap, account, address, block)) &&
        UNLIKELY(heap_add(heap, account, id, address, size, weight)))
        heap_publish(heap, account);
}

ALWAYS_INLINE bool heap_is_own(const struct heap *heap, const struct account *account,
                               struct block block) {
    uint32_t id = block.cell - heap->inherited_cells;
    return (int32_t)id > 0 && heap_cell_links(heap, id)->thread == account->thread;
}

ALWAYS_INLINE void heap_subtract_own(struct heap *heap, struct account *account, uintptr_t address,
                                     struct block block, int64_t weight) {
    struct cell_record *cell = &heap->ledger.view.cells[block.cell - heap->inherited_cells];
    cell_save_peak(heap, cell);
    amount_add(&cell->live, -amount_of(block, weight));
    BUMP(cell->temporary, address == account->last_block ? weight : 0);
    account->net -= weight * (int64_t)block.size;
}

ALWAYS_INLINE void heap_count_weighted_free(struct heap *heap, struct account *account,
                                            uintptr_t address, struct block block, int64_t weight) {
    /* The heap can only have peaked just before a free, so allocations never check for a peak. */
    if (UNLIKELY(account->net > account->ceiling)) heap_publish(heap, account);
    if (LIKELY(heap_is_own(heap, account, block)))
        heap_subtract_own(heap, account, address, block, weight);
    else
        heap_count_foreign_free(heap, account, block);
    if (UNLIKELY(account->net < account->batch_bottom)) heap_publish(heap, account);
}

/* Takes a block of the account's own from the block map and counts its free, where that needs no
 * publishing. False, with nothing done, in any other case. */
ALWAYS_INLINE bool heap_free_quickly(struct heap *heap, struct account *account,
                                     uintptr_t address) {
    block_entry *entry;
    struct block block;
    if (!blockmap_coarse_entry(&heap->blocks, address, &entry) ||
        !entry_read(entry, address, &block) ||
        UNLIKELY(!heap_is_own(heap, account, block) || account->net > account->ceiling ||
                 account->net - (int64_t)block.size < account->batch_bottom))
        return false;
    entry_clear(entry, block);
    heap_subtract_own(heap, account, address, block, 1);
    return true;
}

/* Counts a block that the allocator has just given. `id` is a cell of the account's thread. */
ALWAYS_INLINE void heap_count_allocation(struct heap *heap, struct account *account, uint32_t id,
                                         uintptr_t address, size_t size) {
    heap_count_weighted_allocation(heap, account, id, address, size, 1);
}

/* Counts the free of a block that has been taken from the block map. */
ALWAYS_INLINE void heap_count_free(struct heap *heap, struct account *account, uintptr_t address,
                                   struct block block) {
    heap_count_weighted_free(heap, account, address, block, 1);
}

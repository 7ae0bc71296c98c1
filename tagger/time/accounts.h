/* The accounts of one process's time: its cells, and the tree of nested scopes. Threads count
 * through a stopwatch (stopwatch.h). No malloc; only what is new takes a lock. A forked child opens
 * them afresh, and keeps only the entries. */
#pragma once

#include "tagger/heap/heap.h"
#include "tagger/time/arithmetic.h"
#include "tagger/time/entries.h"

struct stopwatch;

struct runtime_reading {
    uint64_t counters[RUNTIME_COUNTERS];
    uint32_t cpu;
};

/* The calling thread's clocks, but for wall time, which callers pass in. */
struct meters {
    /* Asks the kernel. Unless `exact`, it may also set the stopwatch's cpu_clock. */
    uint64_t (*cpu_ns)(struct stopwatch *stopwatch, bool exact);
    uint64_t (*cost)(struct stopwatch *stopwatch);    /* not called where the cost is wall time */
    bool (*runtime)(struct runtime_reading *reading); /* NULL to do without */
    uint32_t (*cell)(void); /* a cell that has the thread's stack, or 0; NULL to do without */
};

struct time_options {
    enum cost_unit cost;
    bool hostcall_cpu, hostcalls_off;
    /* Records are warm-up while their number, or their start, is below these. */
    uint64_t warmup_count, warmup_until_ns;
    uint32_t ring_size;
    struct meters meters;
};

struct time_accounts {
    struct heap *heap;
    struct entries *entries;
    struct time_options options;
    tree_link first_cell, first_node;
    struct region node_links;
    struct region requests;
    _Atomic uint32_t request_count;
    _Atomic uint64_t free_requests; /* see requests.c */
    _Atomic uint64_t requests_begun;
    uint64_t parents_requests;
    _Atomic uint32_t name_count; /* these two are names.c's */
    _Atomic uint16_t other_name;
    _Atomic uint64_t stopwatches_begun;
    /* One more than the length of each worst record, and the least of those for each kind. */
    _Atomic uint64_t worst_ns[RECORD_KINDS][WORST_KEPT];
    _Atomic uint64_t worst_floor_ns[RECORD_KINDS];
};

/* `accounts` starts zeroed, or as a parent left it. False without room. */
bool time_accounts_open(struct time_accounts *accounts, struct heap *heap, struct entries *entries,
                        const struct time_options *options);

/* NULL without room. */
struct time_cell *time_accounts_cell(struct time_accounts *accounts, union time_key key);

/* The id in SECTION_SCOPES of an entry inside `parent`; 0 without room. */
uint16_t time_accounts_node(struct time_accounts *accounts, uint16_t parent, uint16_t entry);

/* The same, but 0 unless it has been made. */
uint16_t time_accounts_known_node(struct time_accounts *accounts, uint16_t parent, uint16_t entry);

uint32_t time_accounts_add_octave(struct time_accounts *accounts, struct time_cell *cell,
                                  unsigned octave);

/* Enters a cost in the cell's worst and its histogram. */
ALWAYS_INLINE void time_accounts_time(struct time_accounts *accounts, struct time_cell *cell,
                                      uint64_t cost) {
    if (UNLIKELY(cost > LOAD_RELAXED(cell->worst))) STORE_RELAXED(cell->worst, cost);
    unsigned bucket = bucket_of(cost);
    uint32_t octave = LOAD_RELAXED(cell->octaves[bucket / OCTAVE_BUCKETS]);
    if (UNLIKELY(!octave))
        octave = time_accounts_add_octave(accounts, cell, bucket / OCTAVE_BUCKETS);
    if (LIKELY(octave))
        BUMP(accounts->heap->ledger.view.octaves[octave].buckets[bucket % OCTAVE_BUCKETS], 1);
}

/* Counts one call or record, of this cost, in all but the cell's totals. */
ALWAYS_INLINE void time_accounts_count(struct time_accounts *accounts, struct time_cell *cell,
                                       uint64_t cost) {
    BUMP(cell->count, 1);
    time_accounts_time(accounts, cell, cost);
}

/* For a call that was counted at one cost, and has turned out to have another. */
void time_accounts_recount(struct time_accounts *accounts, struct time_cell *cell, uint64_t was,
                           uint64_t cost);

/* Counts a stretch that is no scope, such as a checkpoint's or a record. `cell` may be NULL. */
ALWAYS_INLINE void time_accounts_count_stretch(struct time_accounts *accounts,
                                               struct time_cell *cell, uint64_t cost,
                                               uint64_t own_cost, amount allocated) {
    if (UNLIKELY(!cell)) return;
    time_accounts_count(accounts, cell, cost);
    counter_saturate(&cell->total, cost);
    counter_saturate(&cell->self, own_cost);
    amount_add(&cell->allocated, allocated);
}

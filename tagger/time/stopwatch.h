/* A stopwatch is what one thread times with: its stack of open scopes, its frame and its running
 * request. It uses plain stores, and takes a lock only for a nesting that is new. No malloc. A
 * signal handler must not use a stopwatch that it has interrupted. `now` is wall time in
 * nanoseconds.
 */
#pragma once

#include "tagger/heap/tally.h"
#include "tagger/time/aftermath.h"
#include "tagger/time/cpu_clock.h"
#include "tagger/time/recording.h"
#include "tagger/time/ring.h"
#include "tagger/time/turns.h"

enum { SCOPE_DEPTH_MAX = 128, ROUTES = 128, KNOWN_CELLS = 64, KNOWN_NAMES = 64 };

struct open_scope {
    struct route route;
    amount allocated;
    uint64_t token;
    uintptr_t address; /* on the thread's stack */
    uintptr_t floor;   /* the address of the innermost scope, this or outer, that is bound */
    uint64_t start_ns, children_ns;
    uint64_t start_cost, children_cost, start_cpu_ns;
    uint64_t request;                              /* that was running when it opened */
    struct record_item *frame_item, *request_item; /* a span's; NULL if it is not listed */
};

struct stopwatch {
    struct time_accounts *accounts;
    struct account *account;
    struct octave_record *octaves; /* the ledger's */
    uint16_t *heap_node;           /* where the thread's allocations look for their scope */
    struct open_scope *top;
    struct request *request;
    uint64_t last_token;
    uint64_t settled_ns; /* no record of the thread's was begun or brought up to date later */
    uint32_t tid;
    bool idle; /* in an event loop's wait for work */
    struct request *spare_request;
    struct cpu_clock cpu;
    struct loop_turns turns;
    struct ring_hold hold;
    struct ring_forecast forecast;
    struct aftermath aftermath;
    uint64_t checkpoint_cost, checkpoint_in_scopes;
    amount checkpoint_allocated;

    /* What the accounts' trees have answered lately. */
    struct time_cell *known_cells[KNOWN_CELLS];
    _Atomic uint32_t known_names[KNOWN_NAMES]; /* a node above its request's name */

    _Alignas(CACHE_LINE) struct route routes[ROUTES];
    /* scopes[0] is a root that is never closed. The last element is never opened: the quick way
     * reads the element after the top without checking the depth. */
    struct open_scope scopes[SCOPE_DEPTH_MAX + 2];
    struct recording frame;
    struct tally tally;
};

/* Starts a thread's timing. The stopwatch is zeroed, or was used with the same ledger. */
void stopwatch_begin(struct stopwatch *stopwatch, struct time_accounts *accounts,
                     struct account *account, uint16_t *heap_node, uint64_t start_ns);

/* The thread's CPU time, which may be some microseconds out. */
ALWAYS_INLINE uint64_t stopwatch_cpu_ns(struct stopwatch *stopwatch, uint64_t now) {
    if (UNLIKELY(!cpu_clock_assume(&stopwatch->cpu, now)))
        return stopwatch->accounts->options.meters.cpu_ns(stopwatch, false);
    return stopwatch->cpu.given_ns;
}

/* The thread's cell for what is no scope, such as records; NULL without room. */
ALWAYS_INLINE struct time_cell *stopwatch_cell(struct stopwatch *stopwatch, union time_key key) {
    key.thread = stopwatch->account->thread;
    struct time_cell **known = &stopwatch->known_cells[hash_word(key.word) >> 58];
    _Static_assert(KNOWN_CELLS == 1 << (64 - 58), "the hash picks one");
    if (UNLIKELY(!*known || LOAD_RELAXED((*known)->key) != key.word))
        *known = time_accounts_cell(stopwatch->accounts, key);
    return *known;
}

/* For a stopwatch whose use was broken off, perhaps with a route half written. */
void stopwatch_forget_routes(struct stopwatch *stopwatch);

/* Drops the innermost scope as abandoned. */
void stopwatch_abandon(struct stopwatch *stopwatch);

/* Drops the scopes whose address is below this one, and all inside them. */
void stopwatch_unwind(struct stopwatch *stopwatch, uintptr_t address);

/* Counts the cost since the thread's last checkpoint. */
void stopwatch_checkpoint(struct stopwatch *stopwatch, uint16_t entry, uint64_t now);

/* Brings the frame's, or the running request's, lengths and allocations up to `now`, the parts of
 * scopes that are still open included. */
void stopwatch_settle(struct stopwatch *stopwatch, struct recording *recording, uint64_t now,
                      uint64_t cpu_ns);

/* After a record has begun to run, or been brought up to date. */
void stopwatch_note_record(struct stopwatch *stopwatch, const struct recording *recording);

/* Gives the item for an open span in a record; NULL without room. */
struct record_item *stopwatch_list_span(struct recording *recording,
                                        const struct open_scope *scope);

/* Writes the frame's record, and begins the next. */
void stopwatch_end_frame(struct stopwatch *stopwatch, uint64_t now);

enum record_period record_period_of(const struct time_options *options,
                                    const struct timed_record *record);

/* Adds a record that is over to the summaries and the ring. */
void stopwatch_publish(struct stopwatch *stopwatch, struct recording *recording);

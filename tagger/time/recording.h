/* A frame or request while it is being filled in, by one thread at a time. Nothing here allocates
 * or locks. */
#pragma once

#include "tagger/time/arithmetic.h"
#include "tagger/time/outcome.h"
#include "tagger/time/route.h"

enum { SPANS_LISTED = 64, OPERATIONS_LISTED = 64, MODULES_LISTED = 32 };

/* Of a full list of calls, so many are the first, and the rest are the longest of the others. A
 * call under NOTABLE_NS displaces none. */
enum { FIRST_LISTED = 48, NOTABLE_NS = 10000 };

/* The indexes of the slots that ring.c has put a record in, or NO_SLOT. */
struct ring_places {
    uint16_t latest, worst;
};

struct recording {
    /* The thread's figures when the record was last brought up to date. */
    uint64_t since_ns, since_cpu_ns;
    amount since_allocated;
    int64_t since_net;
    uint64_t shortest_ns[LIST_COUNT]; /* no longer than any of a full list's longest calls */
    unsigned first_depth; /* of scopes that were open before it, which its spans don't count */
    uint16_t awaited;     /* the peer whose answer is due, or 0 */
    struct ring_places places;
    uint64_t read_ns, read_cpu_ns; /* the thread's clocks after its last long call */
    struct timed_record record;
    struct record_detail detail;
};

/* What records are ranked by: a request's elapsed time, and of an event loop's turn its work. */
ALWAYS_INLINE uint64_t recording_length_ns(const struct recording *recording) {
    return elapsed(recording->detail.idle_ns, recording->record.elapsed_ns);
}

/* The recording is zeroed, or holds an earlier record. */
void recording_begin(struct recording *recording, enum record_kind kind, uint64_t start_ns,
                     bool hostcall_cpu);

/* Counts one more for a list. False if there is no room to list it. */
ALWAYS_INLINE bool recording_offer(struct timed_record *record, enum item_list list) {
    return record->offered[list]++ < (list == LIST_MODULES ? MODULES_LISTED : OPERATIONS_LISTED);
}

/* The depth to list a span at, from its depth in the thread. */
ALWAYS_INLINE unsigned recording_depth(struct recording *recording, unsigned depth) {
    if (UNLIKELY(depth < recording->first_depth)) recording->first_depth = depth;
    return depth - recording->first_depth;
}

/* `outermost` is false for one inside another phase. */
void recording_add_phase(struct recording *recording, uint16_t phase, uint64_t wall_ns,
                         uint64_t cpu_ns, bool outermost);

struct finished_call {
    uint64_t start_ns, end_ns, cpu_ns;
    const struct outcome *outcome;
    const struct route *route;
};

ALWAYS_INLINE void recording_total_call(struct recording *recording, uint8_t class,
                                        uint64_t wall_ns, uint64_t bytes, bool failed) {
    struct class_total *total = &recording->record.classes[class];
    recording->detail.classes |= (uint16_t)(1U << class);
    total->count++;
    total->wall_ns += wall_ns;
    total->bytes += bytes;
    if (UNLIKELY(failed)) total->errors++;
}

/* Totals a call, and lists it wherever it belongs. Only its part within the record counts. */
void recording_add_call(struct recording *recording, const struct finished_call *call);

/* Adds to the weight of a place, which may displace the lightest. */
void recording_add_place(struct recording *recording, struct record_place place);

/* For a request that has just begun to run: until then it waited behind others. */
void recording_note_pipelined(struct recording *recording);

/* For a suspended request: if a peer's answer was due, it waited for that until then. */
void recording_end_wait_for_peer(struct recording *recording, uint64_t until_ns);

/* For a request that has been suspended until `now`. For the last `held_ns` of that, its event loop
 * was held up. */
void recording_end_suspension(struct recording *recording, uint64_t now, uint64_t held_ns);

/* A frame or request while it is being filled in, by one thread at a time. Nothing here allocates
 * or locks. */
#pragma once

#include "tagger/time/arithmetic.h"
#include "tagger/time/outcome.h"
#include "tagger/time/route.h"

enum { NO_ITEM = UINT8_MAX, SPANS_LISTED = 64, OPERATIONS_LISTED = 64, MODULES_LISTED = 32 };

struct recording {
    /* The thread's figures when the record was last brought up to date. */
    uint64_t since_ns, since_cpu_ns;
    amount since_allocated;
    int64_t since_net;
    unsigned first_depth; /* of scopes that were open before it, which its spans don't count */
    struct timed_record record;
};

/* If not, its totals by class are all zero: most of a short record, which need not be touched. */
ALWAYS_INLINE bool record_has_calls(const struct timed_record *record) {
    return record->offered[LIST_OPERATIONS] | record->offered[LIST_CLIENT] |
           record->offered[LIST_MODULES];
}

/* The recording is zeroed, or holds an earlier record. */
void recording_begin(struct recording *recording, enum record_kind kind, uint64_t start_ns,
                     bool hostcall_cpu);

/* Counts one more for a list, and gives its item's index, or NO_ITEM if the list is full. */
ALWAYS_INLINE uint8_t recording_offer(struct recording *recording, enum item_list list) {
    struct timed_record *record = &recording->record;
    if (record->offered[list]++ >= (list == LIST_MODULES ? MODULES_LISTED : OPERATIONS_LISTED))
        return NO_ITEM;
    return (uint8_t)record->item_count++;
}

/* `outermost` is false for one inside another phase. */
void recording_add_phase(struct recording *recording, uint16_t phase, uint64_t wall_ns,
                         uint64_t cpu_ns, bool outermost);

struct finished_call {
    uint64_t start_ns, end_ns, cpu_ns, bytes;
    bool failed;
    const struct outcome *note; /* for the rest of what a client call or a module load tells */
    const struct route *route;
};

/* Lists a call wherever it belongs. */
void recording_list_call(struct recording *recording, const struct finished_call *call);

/* Only the part of the call that lies within the record counts. */
ALWAYS_INLINE void recording_add_call(struct recording *recording, struct finished_call call) {
    struct timed_record *record = &recording->record;
    call.start_ns = larger(call.start_ns, recording->since_ns);
    if (!call.route->in_hostcall) {
        struct class_total *total = &record->classes[call.route->class];
        total->count++;
        total->wall_ns += elapsed(call.start_ns, call.end_ns);
        total->cpu_ns += call.cpu_ns;
        total->bytes += call.bytes;
        if (UNLIKELY(call.failed)) total->errors++;
    }
    if (call.route->plain_call && record->offered[LIST_OPERATIONS] >= OPERATIONS_LISTED) {
        record->offered[LIST_OPERATIONS]++;
        return;
    }
    /* A copy, so that the way above keeps it all in registers. */
    struct finished_call copy = {call.start_ns, call.end_ns, call.cpu_ns, call.bytes,
                                 call.failed,   call.note,   call.route};
    recording_list_call(recording, &copy);
}

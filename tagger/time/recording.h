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

ALWAYS_INLINE void recording_total_call(struct timed_record *record,
                                        const struct finished_call *call) {
    struct class_total *total = &record->classes[call->route->class];
    total->count++;
    total->wall_ns += elapsed(call->start_ns, call->end_ns);
    total->cpu_ns += call->cpu_ns;
    total->bytes += call->bytes;
    if (UNLIKELY(call->failed)) total->errors++;
}

ALWAYS_INLINE void recording_fill_call(struct timed_record *record, uint8_t index,
                                       enum item_list list, const struct finished_call *call) {
    record->items[index] = (struct record_item){
        .start_ns = elapsed(record->start_ns, call->start_ns),
        .wall_ns = elapsed(call->start_ns, call->end_ns),
        .cpu_us = (uint32_t)smaller(call->cpu_ns / 1000, UINT32_MAX),
        .bytes = (uint32_t)smaller(call->bytes, UINT32_MAX),
        .entry = call->route->entry,
        .list = (uint8_t)list,
        .class = call->route->class,
        .failed = call->failed,
    };
}

/* Lists a call wherever it belongs. */
void recording_list_call(struct recording *recording, const struct finished_call *call);

/* Only the part of the call that lies within the record counts. */
ALWAYS_INLINE void recording_add_call(struct recording *recording, struct finished_call call) {
    struct timed_record *record = &recording->record;
    call.start_ns = larger(call.start_ns, recording->since_ns);
    if (LIKELY(call.route->plain_call)) {
        call.cpu_ns = 0;
        recording_total_call(record, &call);
        uint8_t index = recording_offer(recording, LIST_OPERATIONS);
        if (index != NO_ITEM) recording_fill_call(record, index, LIST_OPERATIONS, &call);
        return;
    }
    if (!call.route->in_hostcall) recording_total_call(record, &call);
    /* A copy, so that the way above keeps it all in registers. */
    struct finished_call copy = {call.start_ns, call.end_ns, call.cpu_ns, call.bytes,
                                 call.failed,   call.note,   call.route};
    recording_list_call(recording, &copy);
}

#include "tagger/time/recording.h"

#include <stddef.h>
#include <string.h>

_Static_assert((int)CLASS_COUNT <= (int)RECORD_CLASSES, "a record has a total for each class");
_Static_assert(SPANS_LISTED == OPERATIONS_LISTED &&
                   SPANS_LISTED + 2 * OPERATIONS_LISTED + MODULES_LISTED == RECORD_ITEMS,
               "the lists fill a record's items");

void recording_begin(struct recording *recording, enum record_kind kind, uint64_t start_ns,
                     bool hostcall_cpu) {
    struct timed_record *record = &recording->record;
    if (record_has_calls(record)) memset(record->classes, 0, sizeof record->classes);
    /* Before the lists have room again, in case a signal handler jumps out of this. */
    record->item_count = 0;
    atomic_signal_fence(memory_order_seq_cst);
    /* In pieces small enough for plain stores: a string instruction is slow to start. */
    enum { HEAD = offsetof(struct timed_record, classes), PIECE = HEAD / 3 };
    _Static_assert(HEAD % PIECE == 0, "the pieces cover it");
#pragma GCC unroll 3
    for (size_t at = 0; at < HEAD; at += PIECE) memset((char *)record + at, 0, PIECE);
    record->kind = (uint8_t)kind;
    record->start_ns = start_ns;
    record->hostcall_cpu = hostcall_cpu;
    recording->since_ns = start_ns;
    recording->first_depth = 0;
}

void recording_add_phase(struct recording *recording, uint16_t phase, uint64_t wall_ns,
                         uint64_t cpu_ns, bool outermost) {
    struct timed_record *record = &recording->record;
    if (outermost) record->phases_cpu_ns = saturating_sum(record->phases_cpu_ns, cpu_ns);
    unsigned index = 0;
    while (index < record->phase_count && record->phases[index].entry != phase) index++;
    if (index == RECORD_PHASES) {
        record->phases_dropped++;
        return;
    }
    struct phase_total *total = &record->phases[index];
    if (index == record->phase_count) {
        *total = (struct phase_total){.entry = phase};
        record->phase_count++;
    }
    total->wall_ns = saturating_sum(total->wall_ns, wall_ns);
    total->cpu_ns = saturating_sum(total->cpu_ns, cpu_ns);
}

/* LIST_COUNT for none. */
static enum item_list list_for(const struct route *route, const struct outcome *outcome) {
    if (class_has(route->class, TRAIT_CLIENT)) return route->in_client ? LIST_COUNT : LIST_CLIENT;
    if (route->class == CLASS_MODULE && outcome->module) return LIST_MODULES;
    return route->in_hostcall ? LIST_COUNT : LIST_OPERATIONS;
}

void recording_add_call(struct recording *recording, const struct finished_call *call) {
    struct timed_record *record = &recording->record;
    const struct outcome *outcome = call->outcome;
    const struct route *route = call->route;
    uint64_t start_ns = larger(call->start_ns, recording->since_ns);
    uint64_t wall_ns = elapsed(start_ns, call->end_ns);
    if (!route->in_hostcall) {
        recording_total_call(record, route->class, wall_ns, outcome->bytes, outcome->failed);
        record->classes[route->class].cpu_ns += call->cpu_ns;
    }
    if (outcome->source) record->connections[outcome->source]++;
    enum item_list list = list_for(route, outcome);
    if (list == LIST_COUNT || !recording_offer(record, list)) return;
    record->items[record->item_count++] = (struct record_item){
        .start_ns = elapsed(record->start_ns, start_ns),
        .wall_ns = wall_ns,
        .cpu_us = (uint32_t)smaller(call->cpu_ns / 1000, UINT32_MAX),
        .bytes = (uint32_t)smaller(outcome->bytes, UINT32_MAX),
        .entry = list == LIST_MODULES ? outcome->module : route->entry,
        .list = (uint8_t)list,
        .class = route->class,
        .failed = outcome->failed,
        .source = (uint8_t)outcome->source,
        .already_loaded = outcome->already_loaded,
    };
}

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
    for (unsigned left = recording->detail.classes; left; left &= left - 1)
        record->classes[__builtin_ctz(left)] = (struct class_total){0};
    /* Before the lists have room again, in case a signal handler jumps out of this. */
    record->item_count = 0;
    atomic_signal_fence(memory_order_seq_cst);
    /* In pieces small enough for plain stores: a string instruction is slow to start. */
    enum { PIECE = RECORD_HEAD / 3 };
    _Static_assert(RECORD_HEAD % PIECE == 0, "the pieces cover it");
#pragma GCC unroll 3
    for (size_t at = 0; at < RECORD_HEAD; at += PIECE) memset((char *)record + at, 0, PIECE);
    record->kind = (uint8_t)kind;
    record->start_ns = start_ns;
    record->hostcall_cpu = hostcall_cpu;
    recording->since_ns = start_ns;
    recording->first_depth = 0;
    memset(recording->shortest_ns, 0, sizeof recording->shortest_ns);
    recording->awaited = 0;
    recording->read_ns = 0;
    memset(&recording->detail, 0, DETAIL_HEAD);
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

static void list_among_longest(struct recording *recording, struct record_item item) {
    struct timed_record *record = &recording->record;
    if (item.wall_ns < NOTABLE_NS || item.wall_ns <= recording->shortest_ns[item.list]) return;
    struct record_item *shortest = NULL, *end = record->items + record->item_count;
    unsigned seen = 0;
    for (struct record_item *at = record->items; at < end; at++)
        if (at->list == item.list && seen++ >= FIRST_LISTED &&
            (!shortest || at->wall_ns < shortest->wall_ns))
            shortest = at;
    if (shortest) recording->shortest_ns[item.list] = shortest->wall_ns;
    if (!shortest || shortest->wall_ns >= item.wall_ns) return;
    /* The list stays in order, and the spans between its items stay where they are. */
    for (struct record_item *at = shortest + 1; at < end; at++) {
        if (at->list != item.list) continue;
        *shortest = *at;
        shortest = at;
    }
    *shortest = item;
}

/* `item` is a later call of an operation that the record has counted. */
static void lengthen(struct recording *recording, struct record_item item,
                     const struct operation_so_far *so_far) {
    struct timed_record *record = &recording->record;
    item.start_ns = elapsed(record->start_ns, so_far->start_ns);
    for (struct record_item *at = record->items + record->item_count; at-- > record->items;) {
        if (at->list != item.list || at->entry != item.entry || at->start_ns != item.start_ns)
            continue;
        at->wall_ns += item.wall_ns;
        at->cpu_us = (uint32_t)smaller((uint64_t)at->cpu_us + item.cpu_us, UINT32_MAX);
        at->bytes = (uint32_t)smaller((uint64_t)at->bytes + item.bytes, UINT32_MAX);
        at->failed |= item.failed;
        return;
    }
    item.wall_ns += so_far->wall_ns;
    if (record->offered[item.list] > OPERATIONS_LISTED) list_among_longest(recording, item);
}

void recording_add_call(struct recording *recording, const struct finished_call *call) {
    struct timed_record *record = &recording->record;
    const struct outcome *outcome = call->outcome;
    const struct route *route = call->route;
    const struct operation_so_far *so_far = outcome->so_far;
    struct class_total *total = &record->classes[route->class];
    bool continues = so_far && so_far->cell && so_far->start_ns >= record->start_ns &&
                     (total->count || route->in_hostcall);
    uint64_t start_ns = larger(call->start_ns, recording->since_ns);
    uint64_t wall_ns = elapsed(start_ns, call->end_ns);
    if (!route->in_hostcall) {
        recording_total_call(recording, route->class, wall_ns, outcome->bytes, outcome->failed);
        total->count -= continues;
        total->cpu_ns += call->cpu_ns;
        recording->detail.calls_cpu_ns += call->cpu_ns;
        if (outcome->peer && route->class == CLASS_SOCKET)
            recording->detail.peer_socket_ns += wall_ns;
    }
    if (outcome->turn) recording->awaited = outcome->turn == TURN_PEERS ? outcome->peer : 0;
    if (outcome->source) record->connections[outcome->source]++;
    enum item_list list = list_for(route, outcome);
    if (list == LIST_COUNT) return;
    struct record_item item = {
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
    if (continues)
        lengthen(recording, item, so_far);
    else if (recording_offer(record, list))
        record->items[record->item_count++] = item;
    else if (list != LIST_MODULES)
        list_among_longest(recording, item);
}

void recording_add_place(struct recording *recording, struct record_place place) {
    struct record_detail *detail = &recording->detail;
    struct record_place *lightest = detail->places;
    for (struct record_place *at = lightest; at < detail->places + detail->place_count; at++) {
        if (at->likeness == place.likeness && at->entry == place.entry && at->peer == place.peer &&
            at->part == place.part) {
            at->weight_ns += place.weight_ns;
            return;
        }
        if (at->weight_ns < lightest->weight_ns) lightest = at;
    }
    if (detail->place_count < RECORD_PLACES)
        detail->places[detail->place_count++] = place;
    else if (place.weight_ns >= lightest->weight_ns)
        *lightest = place;
    else /* so that a place which comes late, in many small calls, gets in at last */
        lightest->weight_ns -= place.weight_ns;
}

void recording_note_pipelined(struct recording *recording) {
    recording_add_place(
        recording,
        (struct record_place){.weight_ns = elapsed(recording->record.start_ns, recording->since_ns),
                              .part = PLACE_PIPELINED});
}

void recording_end_wait_for_peer(struct recording *recording, uint64_t until_ns) {
    uint64_t gap_ns = elapsed(recording->since_ns, until_ns);
    if (!recording->awaited || !gap_ns) return;
    recording->detail.peer_suspended_ns += gap_ns;
    recording_add_place(
        recording,
        (struct record_place){.weight_ns = gap_ns, .peer = recording->awaited, .part = CLASS_PEER});
}

void recording_end_suspension(struct recording *recording, uint64_t now, uint64_t held_ns) {
    held_ns = smaller(held_ns, elapsed(recording->since_ns, now));
    recording_end_wait_for_peer(recording, now - held_ns);
    if (held_ns)
        recording_add_place(recording,
                            (struct record_place){.weight_ns = held_ns, .part = PART_UNEXPLAINED});
}

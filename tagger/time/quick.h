/* The usual way into and out of a scope, with the same results as scope.h. It serves plain scopes
 * whose nesting is known, and either does everything or nothing. It calls no function, so its
 * callers need save no registers. `is_call` is true where they know the scope to be a hostcall. */
#pragma once

#include "tagger/time/places.h"
#include "tagger/time/scope.h"

ALWAYS_INLINE bool quick_is_route(const struct stopwatch *stopwatch, const struct route *route,
                                  uint32_t key) {
    return LIKELY(route->key == key) && LIKELY(route->thread == stopwatch->account->thread) &&
           LIKELY(route->plain);
}

/* The place for the next scope, with its route filled in; NULL unless it is plain and has opened
 * here before. In a loop of spans, the place has that route already. */
ALWAYS_INLINE struct open_scope *quick_prepare(struct stopwatch *stopwatch, scope_name name,
                                               bool is_call) {
    struct open_scope *scope = stopwatch->top + 1;
    uint32_t key = scope_key(stopwatch, name);
    SETTLE(scope);
    if (!scope) __builtin_unreachable();
    if (!is_call && LIKELY(quick_is_route(stopwatch, &scope->route, key))) return scope;
    const struct route *route = scope_route(stopwatch, key);
    SETTLE(route);
    if (UNLIKELY(!quick_is_route(stopwatch, route, key))) return NULL;
    scope->route = *route;
    return scope;
}

/* The next item of a list that has room. */
ALWAYS_INLINE struct record_item *quick_list(struct timed_record *record, uint64_t start_ns,
                                             uint64_t label) {
    struct record_item *item = &record->items[record->item_count++];
    SETTLE(item);
    item->start_ns = start_ns - record->start_ns;
    item->label = label;
    return item;
}

ALWAYS_INLINE struct record_item *quick_list_span(struct timed_record *record, uint64_t now,
                                                  uint64_t label) {
    struct record_item *item = quick_list(record, now, label);
    item->wall_ns = 0;
    item->cpu_us = item->bytes = 0;
    return item;
}

/* Opens a prepared scope that has its place. `now` is not before the stopwatch's `settled_ns`. */
ALWAYS_INLINE void quick_enter(struct stopwatch *stopwatch, struct open_scope *scope, bool is_call,
                               uint64_t now) {
    const struct route *route = &scope->route;
    scope_push(stopwatch, scope);
    scope->start_ns = now;
    if (is_call || UNLIKELY(route->class)) return;

    *stopwatch->heap_node = route->heap_node;
    struct timed_record *frame = &stopwatch->frame.record;
    scope->frame_item =
        recording_offer(frame, LIST_SPANS) ? quick_list_span(frame, now, route->label) : NULL;
    struct request *request = stopwatch->request;
    scope->request = request ? LOAD_RELAXED(request->id) : 0;
    if (!request) return;
    struct recording *recording = &request->recording;
    struct record_item *item = NULL;
    if (recording_offer(&recording->record, LIST_SPANS)) {
        item = quick_list_span(&recording->record, now, route->label);
        item->depth = (uint8_t)recording_depth(recording, route->depth);
    }
    scope->request_item = item;
}

/* Whether the token is of the innermost scope, which is `top`, and that is still plain. */
ALWAYS_INLINE bool quick_may_leave(const struct open_scope *top, uint64_t token) {
    return LIKELY(top->token == token) && LIKELY(top->route.plain);
}

ALWAYS_INLINE void quick_list_call(struct timed_record *record, const struct open_scope *scope,
                                   uint64_t cost, uint64_t bytes, bool failed) {
    struct record_item *item = quick_list(record, scope->start_ns, scope->route.label);
    item->wall_ns = cost;
    item->cpu_us = 0;
    item->bytes = (uint32_t)smaller(bytes, UINT32_MAX);
    if (failed) item->failed = true;
}

ALWAYS_INLINE void quick_record_calls(struct stopwatch *stopwatch, const struct open_scope *scope,
                                      uint64_t cost, uint64_t bytes, bool failed) {
    struct recording *frame = &stopwatch->frame;
    recording_total_call(frame, scope->route.class, cost, bytes, failed);
    /* Most threads never end a frame, so its list has long been full. */
    if (UNLIKELY(recording_offer(&frame->record, LIST_OPERATIONS)))
        quick_list_call(&frame->record, scope, cost, bytes, failed);
    if (!stopwatch->request) return;
    struct recording *request = &stopwatch->request->recording;
    recording_total_call(request, scope->route.class, cost, bytes, failed);
    if (LIKELY(recording_offer(&request->record, LIST_OPERATIONS)))
        quick_list_call(&request->record, scope, cost, bytes, failed);
}

/* Many calls take about NOTABLE_NS, so no branch depends on that alone. */
ALWAYS_INLINE bool quick_may_displace(const struct recording *recording, uint64_t wall_ns) {
    return UNLIKELY(wall_ns > larger(recording->shortest_ns[LIST_OPERATIONS], NOTABLE_NS - 1)) &&
           recording->record.offered[LIST_OPERATIONS] >= OPERATIONS_LISTED;
}

/* Whether a call may belong among a record's longest, or needs its stack taken. */
ALWAYS_INLINE bool quick_is_notable(const struct stopwatch *stopwatch, uint64_t start_ns,
                                    uint64_t now) {
    const struct request *request = stopwatch->request;
    uint64_t wall_ns = now - start_ns;
    return places_want_call(stopwatch, start_ns, now) ||
           quick_may_displace(&stopwatch->frame, wall_ns) ||
           (LIKELY(request) &&
            UNLIKELY(request->recording.record.offered[LIST_OPERATIONS] >= OPERATIONS_LISTED) &&
            quick_may_displace(&request->recording, wall_ns));
}

ALWAYS_INLINE void quick_finish_span(const struct stopwatch *stopwatch,
                                     const struct open_scope *scope, struct record_item *item,
                                     uint64_t cost) {
    item->wall_ns = cost;
    scope_item_add(item, &scope->allocated, &stopwatch->account->allocated);
}

/* Leaves such a scope. `moved` is a call's bytes, or negative if it failed. False where the cell
 * needs more than adding to. */
ALWAYS_INLINE bool quick_leave(struct stopwatch *stopwatch, struct open_scope *scope, bool is_call,
                               uint64_t now, int64_t moved) {
    struct time_cell *cell = scope->route.cell;
    uint64_t cost = now - scope->start_ns;
    uint64_t own;
    /* A clock that has stepped back makes the cost the worst yet. */
    if (UNLIKELY(cost > LOAD_RELAXED(cell->worst) ||
                 __builtin_sub_overflow(cost, scope->children_ns, &own)))
        return false;
    if ((is_call || UNLIKELY(scope->route.class)) &&
        quick_is_notable(stopwatch, scope->start_ns, now))
        return false;
    uint64_t index = octave_of(cost);
    if (UNLIKELY(index >= CELL_OCTAVES)) return false;
    uint64_t octave = LOAD_RELAXED(cell->octaves[index]);
    if (UNLIKELY(!octave)) return false;

    counter_add(&cell->count, 1);
    counter_saturate(&cell->self, own);
    if (LIKELY(!scope->route.recursive)) {
        counter_saturate(&cell->total, cost);
        amount_add_change(&cell->allocated, &scope->allocated, &stopwatch->account->allocated);
    }
    stopwatch->top = scope - 1;
    scope[-1].children_ns += cost;
    counter_add(&stopwatch->octaves[octave].buckets[bucket_in_octave(cost)], 1);
    if (!is_call && LIKELY(!scope->route.class)) {
        *stopwatch->heap_node = scope[-1].route.heap_node;
        if (scope->frame_item) quick_finish_span(stopwatch, scope, scope->frame_item, cost);
        if (scope->request && scope->request_item)
            quick_finish_span(stopwatch, scope, scope->request_item, cost);
        return true;
    }
    if (UNLIKELY(moved < 0)) {
        counter_add(&cell->errors, 1);
        quick_record_calls(stopwatch, scope, cost, 0, true);
    } else {
        counter_saturate(&cell->bytes, (uint64_t)moved);
        quick_record_calls(stopwatch, scope, cost, (uint64_t)moved, false);
    }
    return true;
}

/* Entering and leaving a scope: the fast path of a keeper. */
#pragma once

#include "tagger/time/requests.h"

/* The rare halves of the functions below. */
bool scope_find_route(struct keeper *keeper, struct route *route, uint64_t key);
void scope_enter_metered(struct keeper *keeper, struct open_scope *scope);
uint64_t scope_leave_metered(struct keeper *keeper, struct open_scope *scope, uint64_t *cpu_ns);
void scope_credit_phase(struct recording *recording, const struct open_scope *scope,
                        uint64_t wall_ns, uint64_t cpu_ns);

/* `class` is CLASS_NONE for the entry's own. */
ALWAYS_INLINE uint64_t scope_key(const struct keeper *keeper, uint16_t entry,
                                 enum hostcall_class class) {
    return (uint64_t)keeper->account->thread << 48 | (uint64_t)keeper->top->route.node << 32 |
           (uint64_t) class << 16 | entry;
}

/* Where the route of this key is, if it is known. */
ALWAYS_INLINE struct route *scope_route(struct keeper *keeper, uint64_t key) {
    return &keeper->routes[hash_word(key) >> 57];
}

/* Opens a scope, whose clock scope_start must then start. A `bound` scope can't outlive its address
 * on the stack. */
ALWAYS_INLINE struct open_scope *scope_push(struct keeper *keeper, const struct route *route,
                                            uintptr_t address, bool bound) {
    struct open_scope *scope = keeper->top + 1;
    scope->route = *route;
    scope->allocated = keeper->account->allocated;
    scope->token = ++keeper->last_token;
    scope->address = address;
    scope->floor = bound ? address : scope[-1].floor;
    scope->children_ns = 0;
    atomic_signal_fence(memory_order_release);
    keeper->top = scope;
    return scope;
}

/* The same for any entry; NULL without room. */
ALWAYS_INLINE struct open_scope *scope_open(struct keeper *keeper, uint16_t entry,
                                            enum hostcall_class class, uintptr_t address,
                                            bool bound) {
    uint64_t key = scope_key(keeper, entry, class);
    struct route *route = scope_route(keeper, key);
    if (UNLIKELY(route->key != key) && !scope_find_route(keeper, route, key)) return NULL;
    return scope_push(keeper, route, address, bound);
}

ALWAYS_INLINE void scope_start_span(struct keeper *keeper, struct open_scope *scope) {
    *keeper->heap_node = scope->route.heap_node;
    scope->frame_item = keeper_list_span(keeper, &keeper->frame, scope);
    scope->request = 0;
    if (keeper->request) {
        scope->request = LOAD_RELAXED(keeper->request->id);
        scope->request_item = keeper_list_span(keeper, &keeper->request->recording, scope);
    }
}

/* Gives the token to leave it by. */
ALWAYS_INLINE uint64_t scope_start(struct keeper *keeper, struct open_scope *scope, uint64_t now) {
    scope->start_ns = now;
    if (scope->route.kind != ENTRY_HOSTCALL) scope_start_span(keeper, scope);
    if (UNLIKELY(scope->route.metered)) scope_enter_metered(keeper, scope);
    return scope->token;
}

/* Makes a token's scope the innermost, dropping those inside it. False if it is not open. */
bool scope_surface(struct keeper *keeper, uint64_t token);

/* Gives a record the part of a scope that it has not yet had. */
ALWAYS_INLINE void scope_credit(struct recording *recording, const struct open_scope *scope,
                                uint8_t item, uint64_t now, uint64_t cpu_ns) {
    uint64_t wall_ns = elapsed(larger(scope->start_ns, recording->since_ns), now);
    if (item != NO_ITEM) recording->record.items[item].wall_ns += wall_ns;
    if (UNLIKELY(scope->route.kind == ENTRY_PHASE))
        scope_credit_phase(recording, scope, wall_ns, cpu_ns);
}

ALWAYS_INLINE void scope_record_call(struct keeper *keeper, struct finished_call call) {
    if (UNLIKELY(call.note->module))
        entries_publish(keeper->times->entries, &keeper->times->heap->ledger, call.note->module);
    if (UNLIKELY(call.failed)) BUMP(call.route->cell->errors, 1);
    SATURATE(call.route->cell->bytes, call.bytes);
    recording_add_call(&keeper->frame, call);
    if (keeper->request) recording_add_call(&keeper->request->recording, call);
}

ALWAYS_INLINE void scope_record_span(struct keeper *keeper, const struct open_scope *scope,
                                     uint64_t now, uint64_t cpu_ns) {
    scope_credit(&keeper->frame, scope, scope->frame_item, now, 0);
    if (keeper->request && scope->request == LOAD_RELAXED(keeper->request->id))
        scope_credit(&keeper->request->recording, scope, scope->request_item, now, cpu_ns);
    *keeper->heap_node = scope[-1].route.heap_node;
}

/* Leaves the innermost scope. One that was not `timed` has no place among the percentiles. */
ALWAYS_INLINE void scope_close(struct keeper *keeper, uint64_t now, const struct outcome *outcome,
                               bool timed) {
    struct open_scope *scope = keeper->top;
    struct time_cell *cell = scope->route.cell;
    bool hostcall = scope->route.kind == ENTRY_HOSTCALL;
    uint64_t cost = elapsed(scope->start_ns, now);
    uint64_t children = scope->children_ns;
    uint64_t cpu_ns = 0; /* a hostcall's length in it; for a phase, the clock's reading */
    keeper->top = scope - 1;
    scope[-1].children_ns += cost;
    if (UNLIKELY(scope->route.metered)) {
        uint64_t reading;
        uint64_t metered = scope_leave_metered(keeper, scope, &reading);
        cpu_ns = reading;
        if (!hostcall && keeper->times->options.cost != COST_WALL) {
            cost = metered;
            children = scope->children_cost;
        }
    }
    if (timed)
        times_count(keeper->times, cell, cost);
    else
        BUMP(cell->count, 1);
    SATURATE(cell->self, elapsed(children, cost));
    if (LIKELY(!scope->route.recursive)) {
        SATURATE(cell->total, cost);
        amount_add(&cell->allocated, keeper->account->allocated - scope->allocated);
    }
    if (hostcall)
        scope_record_call(keeper, (struct finished_call){.start_ns = scope->start_ns,
                                                         .end_ns = now,
                                                         .cpu_ns = cpu_ns,
                                                         .bytes = outcome->bytes,
                                                         .failed = outcome->failed,
                                                         .note = outcome,
                                                         .route = &scope->route});
    else
        scope_record_span(keeper, scope, now, cpu_ns);
}

/* Harmless for a token that is not open. */
ALWAYS_INLINE void scope_leave(struct keeper *keeper, uint64_t token, uint64_t now,
                               const struct outcome *outcome) {
    if (token && (LIKELY(keeper->top->token == token) || scope_surface(keeper, token)))
        scope_close(keeper, now, outcome, true);
}

/* Whether the token is of the innermost scope, and that is a plain call or span. */
ALWAYS_INLINE bool scope_is_plain(const struct keeper *keeper, uint64_t token, bool call) {
    const struct open_scope *scope = keeper->top;
    return scope->token == token && (call ? scope->route.plain_call : scope->route.plain_span);
}

/* Whether it is also one which no record lists: nearly every one, in a program without frames or
 * requests. */
ALWAYS_INLINE bool scope_is_unlisted(const struct keeper *keeper, uint64_t token, bool call) {
    const struct open_scope *scope = keeper->top;
    if (!scope_is_plain(keeper, token, call) || keeper->request) return false;
    if (!call) return scope->frame_item == NO_ITEM;
    return scope->start_ns >= keeper->frame.since_ns &&
           keeper->frame.record.offered[LIST_OPERATIONS] >= OPERATIONS_LISTED;
}

/* scope_leave for such a scope. It calls nothing, so its caller need save no registers. `call` is
 * NULL for a span. False, with nothing done, where that won't do. */
ALWAYS_INLINE bool scope_leave_quickly(struct keeper *keeper, uint64_t now,
                                       const struct outcome *call) {
    struct open_scope *scope = keeper->top;
    struct timed_record *frame = &keeper->frame.record;
    struct time_cell *cell = scope->route.cell;
    uint64_t cost = now - scope->start_ns;
    uint64_t total;
    /* A clock that has stepped back makes the cost the worst yet. */
    if (cost > LOAD_RELAXED(cell->worst) || cost < scope->children_ns ||
        __builtin_add_overflow(LOAD_RELAXED(cell->total), cost, &total))
        return false;
    unsigned bucket = bucket_of(cost);
    uint32_t octave = LOAD_RELAXED(cell->octaves[bucket / OCTAVE_BUCKETS]);
    if (!octave) return false;

    BUMP(keeper->octaves[octave].buckets[bucket % OCTAVE_BUCKETS], 1);
    BUMP(cell->count, 1);
    STORE_RELAXED(cell->total, total);
    SATURATE(cell->self, cost - scope->children_ns);
    amount_add(&cell->allocated, keeper->account->allocated - scope->allocated);
    keeper->top = scope - 1;
    scope[-1].children_ns += cost;
    if (!call) {
        *keeper->heap_node = scope[-1].route.heap_node;
        return true;
    }
    struct class_total *class = &frame->classes[scope->route.class];
    frame->offered[LIST_OPERATIONS]++;
    class->count++;
    class->wall_ns += cost;
    if (call->failed) {
        class->errors++;
        BUMP(cell->errors, 1);
    } else {
        class->bytes += call->bytes;
        SATURATE(cell->bytes, call->bytes);
    }
    return true;
}

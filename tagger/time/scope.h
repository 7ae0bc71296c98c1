/* Entering and leaving a scope: the fast path of a keeper. */
#pragma once

#include "tagger/time/requests.h"

/* The rare halves of the functions below. */
bool scope_find_route(struct keeper *keeper, struct route *route, uint64_t key);
void scope_enter_metered(struct keeper *keeper, struct open_scope *scope);
uint64_t scope_leave_metered(struct keeper *keeper, struct open_scope *scope, uint64_t *cpu_ns);
void scope_credit(struct recording *recording, const struct open_scope *scope, uint8_t item,
                  uint64_t now, uint64_t cpu_ns);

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
    scope->frame_item = NO_ITEM;
    if (keeper->frame.record.offered[LIST_SPANS] < SPANS_LISTED)
        scope->frame_item = keeper_list_span(keeper, &keeper->frame, scope);
    else
        keeper->frame.record.offered[LIST_SPANS]++;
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

ALWAYS_INLINE void scope_record_call(struct keeper *keeper, struct finished_call call, bool plain) {
    if (call.note && UNLIKELY(call.note->module))
        entries_publish(keeper->times->entries, &keeper->times->heap->ledger, call.note->module);
    if (UNLIKELY(call.failed)) BUMP(call.route->cell->errors, 1);
    SATURATE(call.route->cell->bytes, call.bytes);
    recording_add_call(&keeper->frame, call, plain);
    if (keeper->request) recording_add_call(&keeper->request->recording, call, plain);
}

ALWAYS_INLINE void scope_record_span(struct keeper *keeper, const struct open_scope *scope,
                                     uint64_t now, uint64_t cpu_ns) {
    if (scope->frame_item != NO_ITEM || scope->route.kind == ENTRY_PHASE)
        scope_credit(&keeper->frame, scope, scope->frame_item, now, 0);
    if (keeper->request && scope->request == LOAD_RELAXED(keeper->request->id))
        scope_credit(&keeper->request->recording, scope, scope->request_item, now, cpu_ns);
    *keeper->heap_node = scope[-1].route.heap_node;
}

/* Leaves the innermost scope. `plain`, a constant, promises that its route is a plain call's. */
ALWAYS_INLINE void scope_close(struct keeper *keeper, uint64_t now, const struct outcome *outcome,
                               bool plain) {
    struct open_scope *scope = keeper->top;
    struct time_cell *cell = scope->route.cell;
    bool hostcall = plain || scope->route.kind == ENTRY_HOSTCALL;
    uint64_t cost = elapsed(scope->start_ns, now);
    uint64_t children = scope->children_ns;
    uint64_t cpu_ns = 0; /* a hostcall's length in it; for a phase, the clock's reading */
    keeper->top = scope - 1;
    scope[-1].children_ns += cost;
    if (!plain && UNLIKELY(scope->route.metered)) {
        uint64_t reading;
        uint64_t metered = scope_leave_metered(keeper, scope, &reading);
        cpu_ns = reading;
        if (!hostcall && keeper->times->options.cost != COST_WALL) {
            cost = metered;
            children = scope->children_cost;
        }
    }
    times_count(keeper->times, cell, cost);
    SATURATE(cell->self, elapsed(children, cost));
    if (plain || LIKELY(!scope->route.recursive)) {
        SATURATE(cell->total, cost);
        amount_add(&cell->allocated, keeper->account->allocated - scope->allocated);
    }
    if (hostcall)
        scope_record_call(keeper,
                          (struct finished_call){.start_ns = scope->start_ns,
                                                 .end_ns = now,
                                                 .cpu_ns = cpu_ns,
                                                 .bytes = outcome->bytes,
                                                 .failed = outcome->failed,
                                                 .note = plain ? NULL : outcome,
                                                 .route = &scope->route},
                          plain);
    else
        scope_record_span(keeper, scope, now, cpu_ns);
}

/* Harmless for a token that is not open. */
ALWAYS_INLINE void scope_leave(struct keeper *keeper, uint64_t token, uint64_t now,
                               const struct outcome *outcome) {
    if (token && (LIKELY(keeper->top->token == token) || scope_surface(keeper, token)))
        scope_close(keeper, now, outcome, false);
}

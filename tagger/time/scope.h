/* Entering and leaving a scope: the fast path of a keeper. */
#pragma once

#include "tagger/time/requests.h"

/* The rare halves of the functions below. */
bool scope_find_route(struct keeper *keeper, struct route *route, uint64_t key);
void scope_enter_metered(struct keeper *keeper, struct open_scope *scope);
uint64_t scope_leave_metered(struct keeper *keeper, struct open_scope *scope, uint64_t *cpu_ns);
void scope_credit(struct recording *recording, const struct open_scope *scope, uint8_t item,
                  uint64_t now, uint64_t cpu_ns);

/* Opens a scope, whose clock scope_start must then start; NULL without room. `class` is CLASS_NONE
 * for the entry's own. A `bound` scope can't outlive its address on the stack. */
ALWAYS_INLINE struct open_scope *scope_open(struct keeper *keeper, uint16_t entry,
                                            enum hostcall_class class, uintptr_t address,
                                            bool bound) {
    struct open_scope *parent = keeper->top;
    uint64_t key = (uint64_t)keeper->account->thread << 48 | (uint64_t)parent->route.node << 32 |
                   (uint64_t) class << 16 | entry;
    struct route *route = &keeper->routes[hash_word(key) >> 57];
    if (UNLIKELY(route->key != key) && !scope_find_route(keeper, route, key)) return NULL;
    struct open_scope *scope = parent + 1;
    scope->route = *route;
    scope->allocated = keeper->account->allocated;
    scope->token = ++keeper->last_token;
    scope->address = address;
    scope->floor = bound ? address : parent->floor;
    scope->children_ns = 0;
    atomic_signal_fence(memory_order_release);
    keeper->top = scope;
    return scope;
}

/* Gives the token to leave it by. */
ALWAYS_INLINE uint64_t scope_start(struct keeper *keeper, struct open_scope *scope, uint64_t now) {
    scope->start_ns = now;
    if (scope->route.kind != ENTRY_HOSTCALL) {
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
    if (UNLIKELY(scope->route.metered)) scope_enter_metered(keeper, scope);
    return scope->token;
}

/* Makes a token's scope the innermost, dropping those inside it. False if it is not open. */
bool scope_surface(struct keeper *keeper, uint64_t token);

ALWAYS_INLINE void scope_record_call(struct keeper *keeper, const struct open_scope *scope,
                                     uint64_t now, uint64_t cpu_ns, const struct outcome *outcome) {
    const struct route *route = &scope->route;
    BUMP(route->cell->errors, outcome->failed);
    SATURATE(route->cell->bytes, outcome->bytes);
    struct finished_call call = {
        scope->start_ns, now, cpu_ns, outcome, route->entry, route->class, route->in_hostcall,
        route->in_client};
    recording_add_call(&keeper->frame, call);
    if (keeper->request) recording_add_call(&keeper->request->recording, call);
}

ALWAYS_INLINE void scope_record_span(struct keeper *keeper, const struct open_scope *scope,
                                     uint64_t now, uint64_t cpu_ns) {
    if (scope->frame_item != NO_ITEM || scope->route.kind == ENTRY_PHASE)
        scope_credit(&keeper->frame, scope, scope->frame_item, now, 0);
    if (keeper->request && scope->request == LOAD_RELAXED(keeper->request->id))
        scope_credit(&keeper->request->recording, scope, scope->request_item, now, cpu_ns);
    *keeper->heap_node = scope[-1].route.heap_node;
}

/* Harmless for a token that is not open. */
ALWAYS_INLINE void scope_leave(struct keeper *keeper, uint64_t token, uint64_t now,
                               const struct outcome *outcome) {
    if (UNLIKELY(keeper->top->token != token) && !scope_surface(keeper, token)) return;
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
    times_count(keeper->times, cell, cost);
    SATURATE(cell->self, elapsed(children, cost));
    if (LIKELY(!scope->route.recursive)) {
        SATURATE(cell->total, cost);
        amount_add(&cell->allocated, keeper->account->allocated - scope->allocated);
    }
    if (hostcall)
        scope_record_call(keeper, scope, now, cpu_ns, outcome);
    else
        scope_record_span(keeper, scope, now, cpu_ns);
}

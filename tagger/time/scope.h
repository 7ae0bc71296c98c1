/* Entering and leaving any scope. quick.h has a shorter way for most of them. */
#pragma once

#include "tagger/time/requests.h"

/* Where a scope is on the thread's stack. A `bound` one can't outlive its address; any other has an
 * address only for longjmp's sake. */
struct scope_place {
    uintptr_t address;
    bool bound;
};

/* An entry; with SCOPE_ON_SOCKET, a hostcall whose class is that and not its entry's. */
typedef uint32_t scope_name;
enum { SCOPE_ON_SOCKET = ENTRIES_MAX };

ALWAYS_INLINE uint32_t scope_key(const struct stopwatch *stopwatch, scope_name name) {
    return (uint32_t)stopwatch->top->route.node << 16 | name;
}

/* Where the route of this key is, if it is known. */
ALWAYS_INLINE struct route *scope_route(struct stopwatch *stopwatch, uint32_t key) {
    return &stopwatch->routes[hash_half(key) >> 25];
}

ALWAYS_INLINE void scope_set_place(struct open_scope *scope, struct scope_place place) {
    scope->address = place.address;
    scope->floor = place.bound ? place.address : scope[-1].floor;
}

/* Opens the next scope, which has its route and place. */
ALWAYS_INLINE void scope_push(struct stopwatch *stopwatch, struct open_scope *scope) {
    scope->allocated = stopwatch->account->allocated;
    scope->children_ns = 0;
    scope->token = ++stopwatch->last_token;
    atomic_signal_fence(memory_order_release);
    stopwatch->top = scope;
}

/* Sets the nodes of a route that has its entry and kind. */
void scope_find_nodes(struct time_accounts *accounts, const struct route *parent,
                      struct route *route);

/* Opens a scope, whose clock scope_start must then start; NULL without room. */
struct open_scope *stopwatch_open_scope(struct stopwatch *stopwatch, scope_name name,
                                        struct scope_place place);

/* Gives the token to leave it by. */
uint64_t stopwatch_start_scope(struct stopwatch *stopwatch, struct open_scope *scope, uint64_t now);

/* Takes time that heaptag has just spent out of the hostcalls that it interrupted. */
void stopwatch_skip(struct stopwatch *stopwatch, uint64_t wall_ns, uint64_t cpu_ns);

/* Leaves the innermost scope. One that was not `timed` has no place among the percentiles. */
void stopwatch_close_scope(struct stopwatch *stopwatch, uint64_t now, const struct outcome *outcome,
                           bool timed);

/* Drops the scopes inside the token's, and leaves it. Harmless for a token that is not open. */
void stopwatch_leave_scope(struct stopwatch *stopwatch, uint64_t token, uint64_t now,
                           const struct outcome *outcome);

/* Adds to what a listed span has allocated. */
ALWAYS_INLINE void scope_item_add(struct record_item *item, const amount *from, const amount *to) {
    uint64_t allocs = (uint64_t)((*to)[BLOCKS] - (*from)[BLOCKS]);
    if (!allocs) return;
    uint64_t bytes = (uint64_t)((*to)[BYTES] - (*from)[BYTES]);
    item->allocs = (uint32_t)smaller(item->allocs + allocs, UINT32_MAX);
    item->bytes = (uint32_t)smaller(item->bytes + bytes, UINT32_MAX);
}

/* Gives a record the part of a span that it has not yet had. `item` may be NULL. */
void scope_credit(const struct stopwatch *stopwatch, struct recording *recording,
                  const struct open_scope *scope, struct record_item *item, uint64_t now,
                  uint64_t cpu_ns);

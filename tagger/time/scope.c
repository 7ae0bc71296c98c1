#include "tagger/time/scope.h"

#include "tagger/time/places.h"

static void note_nesting(const struct stopwatch *stopwatch, struct route *route) {
    for (const struct open_scope *outer = stopwatch->top; outer > stopwatch->scopes; outer--) {
        route->recursive |= outer->route.entry == route->entry;
        route->in_hostcall |= outer->route.kind == ENTRY_HOSTCALL;
        route->in_client |= class_has(outer->route.class, TRAIT_CLIENT);
        route->in_phase |= outer->route.kind == ENTRY_PHASE;
    }
}

void scope_find_nodes(struct time_accounts *accounts, const struct route *parent,
                      struct route *route) {
    uint16_t node = parent->node == NO_SCOPE_NODE
                        ? 0
                        : time_accounts_node(accounts, parent->node, route->entry);
    route->node = node ? node : NO_SCOPE_NODE;
    /* Each node that allocations count under multiplies the cells, so recursion adds none. */
    bool own = node && route->kind != ENTRY_HOSTCALL && parent->entry != route->entry;
    route->heap_node = own ? node : parent->heap_node;
}

static bool find_route(struct stopwatch *stopwatch, struct route *route, uint32_t key) {
    struct time_accounts *accounts = stopwatch->accounts;
    const struct route *parent = &stopwatch->top->route;
    /* A node has one depth, so no route is ever known for a scope that is too deep. */
    if (stopwatch->top == &stopwatch->scopes[SCOPE_DEPTH_MAX]) {
        ledger_limit(&accounts->heap->ledger, LIMIT_SCOPES_DEEP, NULL,
                     "scopes nest 128 deep; deeper ones count as their parent's own time");
        return false;
    }
    uint16_t id = key % ENTRIES_MAX;
    const struct entry_record *entry = entries_at(accounts->entries, id);
    struct route found = {.thread = stopwatch->account->thread,
                          .entry = id,
                          .kind = LOAD_RELAXED(entry->kind),
                          .depth = (uint8_t)(stopwatch->top - stopwatch->scopes)};
    found.class = key & SCOPE_ON_SOCKET ? CLASS_SOCKET : entry->class;
    note_nesting(stopwatch, &found);
    found.cell = time_accounts_cell(accounts, (union time_key){.thread = found.thread,
                                                               .enclosing = parent->entry,
                                                               .entry = found.entry,
                                                               .class = found.class,
                                                               .in_hostcall = found.in_hostcall});
    if (!found.cell) return false;
    scope_find_nodes(accounts, parent, &found);
    found.metered = accounts->options.cost != COST_WALL || found.kind == ENTRY_PHASE ||
                    (found.kind == ENTRY_HOSTCALL && accounts->options.hostcall_cpu);
    found.plain = !found.metered &&
                  (!found.class || (!class_has(found.class, TRAIT_OWN_LIST) && !found.in_hostcall));
    struct record_item item = {.entry = id, .class = found.class};
    item.list = found.class ? LIST_OPERATIONS : LIST_SPANS;
    item.depth = found.class ? 0 : found.depth;
    found.label = item.label;
    found.key = parent->node == NO_SCOPE_NODE ? NO_ROUTE_KEY : key;
    *route = found;
    return true;
}

struct open_scope *stopwatch_open_scope(struct stopwatch *stopwatch, scope_name name,
                                        struct scope_place place) {
    uint32_t key = scope_key(stopwatch, name);
    struct route *route = scope_route(stopwatch, key);
    bool known = route->key == key && route->thread == stopwatch->account->thread;
    if (!known && !find_route(stopwatch, route, key)) return NULL;
    struct open_scope *scope = stopwatch->top + 1;
    scope->route = *route;
    scope_set_place(scope, place);
    scope_push(stopwatch, scope);
    return scope;
}

static uint64_t cpu_for(struct stopwatch *stopwatch, const struct open_scope *scope, uint64_t now) {
    const struct time_options *options = &stopwatch->accounts->options;
    if (scope->route.kind == ENTRY_HOSTCALL && options->hostcall_cpu)
        return options->meters.cpu_ns(stopwatch, true);
    if (scope->route.kind == ENTRY_PHASE && scope->request) return stopwatch_cpu_ns(stopwatch, now);
    return 0;
}

static void enter_metered(struct stopwatch *stopwatch, struct open_scope *scope) {
    const struct time_options *options = &stopwatch->accounts->options;
    scope->start_cpu_ns = cpu_for(stopwatch, scope, scope->start_ns);
    scope->children_cost = 0;
    if (options->cost != COST_WALL) scope->start_cost = options->meters.cost(stopwatch);
}

static void start_span(struct stopwatch *stopwatch, struct open_scope *scope) {
    struct request *request = stopwatch->request;
    *stopwatch->heap_node = scope->route.heap_node;
    scope->frame_item = stopwatch_list_span(&stopwatch->frame, scope);
    scope->request = stopwatch_running_request(stopwatch);
    scope->request_item = request ? stopwatch_list_span(&request->recording, scope) : NULL;
}

void stopwatch_skip(struct stopwatch *stopwatch, uint64_t wall_ns, uint64_t cpu_ns) {
    for (struct open_scope *scope = stopwatch->top; scope->route.kind == ENTRY_HOSTCALL; scope--) {
        scope->start_ns += wall_ns;
        scope->start_cpu_ns += cpu_ns;
    }
}

uint64_t stopwatch_start_scope(struct stopwatch *stopwatch, struct open_scope *scope,
                               uint64_t now) {
    scope->start_ns = now;
    if (now < stopwatch->settled_ns) scope->route.plain = false;
    if (scope->route.kind != ENTRY_HOSTCALL) start_span(stopwatch, scope);
    if (scope->route.metered) enter_metered(stopwatch, scope);
    return scope->token;
}

static uint64_t leave_metered(struct stopwatch *stopwatch, struct open_scope *scope,
                              uint64_t wall_ns, uint64_t *cpu_ns) {
    const struct time_options *options = &stopwatch->accounts->options;
    uint64_t cost = 0;
    if (options->cost != COST_WALL)
        cost = elapsed(scope->start_cost, options->meters.cost(stopwatch));
    scope[-1].children_cost += cost;
    *cpu_ns = cpu_for(stopwatch, scope, scope->start_ns + wall_ns);
    if (scope->route.kind == ENTRY_HOSTCALL) {
        /* The two readings of CPU time enclose those of wall time, and part of their own cost. */
        *cpu_ns = smaller(elapsed(scope->start_cpu_ns, *cpu_ns), wall_ns);
        if (!scope->route.recursive) counter_saturate(&scope->route.cell->cpu_ns, *cpu_ns);
    }
    return cost;
}

void scope_credit(const struct stopwatch *stopwatch, struct recording *recording,
                  const struct open_scope *scope, struct record_item *item, uint64_t now,
                  uint64_t cpu_ns) {
    uint64_t wall_ns = elapsed(larger(scope->start_ns, recording->since_ns), now);
    if (item) {
        bool later = scope->allocated[BLOCKS] > recording->since_allocated[BLOCKS];
        item->wall_ns += wall_ns;
        scope_item_add(item, later ? &scope->allocated : &recording->since_allocated,
                       &stopwatch->account->allocated);
    }
    if (scope->route.kind != ENTRY_PHASE) return;
    bool outermost = true;
    for (unsigned up = 1; scope->route.in_phase && up <= scope->route.depth; up++) {
        const struct open_scope *outer = scope - up;
        /* A request has only the phases that opened while it ran. */
        bool counted = recording->record.kind == RECORD_FRAME || outer->request == scope->request;
        if (outer->route.kind != ENTRY_PHASE || !counted) continue;
        if (outer->route.entry == scope->route.entry) return;
        outermost = false;
    }
    uint64_t spent = elapsed(larger(scope->start_cpu_ns, recording->since_cpu_ns), cpu_ns);
    recording_add_phase(recording, scope->route.entry, wall_ns, smaller(spent, wall_ns), outermost);
}

static void record_call(struct stopwatch *stopwatch, const struct finished_call *call) {
    const struct outcome *outcome = call->outcome;
    if (outcome->module)
        entries_publish(stopwatch->accounts->entries, &stopwatch->accounts->heap->ledger,
                        outcome->module);
    if (outcome->peer)
        entries_publish(stopwatch->accounts->entries, &stopwatch->accounts->heap->ledger,
                        outcome->peer);
    if (outcome->failed) BUMP(call->route->cell->errors, 1);
    counter_saturate(&call->route->cell->bytes, outcome->bytes);
    recording_add_call(&stopwatch->frame, call);
    if (stopwatch->request) recording_add_call(&stopwatch->request->recording, call);
    if (!call->route->in_hostcall && places_want_call(stopwatch, call->start_ns, call->end_ns))
        places_add_call(stopwatch, call);
    struct operation_so_far *so_far = outcome->so_far;
    if (!so_far) return;
    if (!so_far->cell)
        *so_far = (struct operation_so_far){call->route->cell, call->start_ns, 0, false};
    so_far->wall_ns += elapsed(call->start_ns, call->end_ns);
    so_far->failed |= outcome->failed;
}

static void record_span(struct stopwatch *stopwatch, const struct open_scope *scope, uint64_t now,
                        uint64_t cpu_ns) {
    scope_credit(stopwatch, &stopwatch->frame, scope, scope->frame_item, now, 0);
    if (stopwatch->request && scope->request == stopwatch_running_request(stopwatch))
        scope_credit(stopwatch, &stopwatch->request->recording, scope, scope->request_item, now,
                     cpu_ns);
    *stopwatch->heap_node = scope[-1].route.heap_node;
}

void stopwatch_close_scope(struct stopwatch *stopwatch, uint64_t now, const struct outcome *outcome,
                           bool timed) {
    struct open_scope *scope = stopwatch->top;
    struct time_cell *cell = scope->route.cell;
    bool hostcall = scope->route.kind == ENTRY_HOSTCALL;
    uint64_t cost = elapsed(scope->start_ns, now);
    uint64_t children = scope->children_ns;
    uint64_t cpu_ns = 0; /* a hostcall's length in it; for a phase, the clock's reading */
    stopwatch->top = scope - 1;
    scope[-1].children_ns += cost;
    if (scope->route.metered) {
        uint64_t metered = leave_metered(stopwatch, scope, cost, &cpu_ns);
        if (!hostcall && stopwatch->accounts->options.cost != COST_WALL) {
            cost = metered;
            children = scope->children_cost;
        }
    }
    const struct operation_so_far *so_far = outcome->so_far;
    if (so_far && so_far->cell) {
        if (so_far->cell == cell)
            time_accounts_recount(stopwatch->accounts, cell, so_far->wall_ns,
                                  so_far->wall_ns + cost);
    } else if (timed)
        time_accounts_count(stopwatch->accounts, cell, cost);
    else
        BUMP(cell->count, 1);
    counter_saturate(&cell->self, elapsed(children, cost));
    if (!scope->route.recursive) {
        counter_saturate(&cell->total, cost);
        amount_add_change(&cell->allocated, &scope->allocated, &stopwatch->account->allocated);
    }
    if (hostcall)
        record_call(stopwatch,
                    &(struct finished_call){scope->start_ns, now, cpu_ns, outcome, &scope->route});
    else
        record_span(stopwatch, scope, now, cpu_ns);
}

void stopwatch_leave_scope(struct stopwatch *stopwatch, uint64_t token, uint64_t now,
                           const struct outcome *outcome) {
    const struct open_scope *scope = stopwatch->top;
    while (scope > stopwatch->scopes && scope->token != token) scope--;
    if (scope == stopwatch->scopes) return;
    while (stopwatch->top != scope) stopwatch_abandon(stopwatch);
    stopwatch_close_scope(stopwatch, now, outcome, true);
}

#include "tagger/time/scope.h"

static void note_nesting(const struct keeper *keeper, struct route *route) {
    for (const struct open_scope *outer = keeper->top; outer > keeper->scopes; outer--) {
        route->recursive |= outer->route.entry == route->entry;
        route->in_hostcall |= outer->route.kind == ENTRY_HOSTCALL;
        route->in_client |= class_has(outer->route.class, TRAIT_CLIENT);
        route->in_phase |= outer->route.kind == ENTRY_PHASE;
    }
}

static void find_nodes(struct times *times, const struct route *parent, struct route *route) {
    uint16_t node =
        parent->node == NO_SCOPE_NODE ? 0 : times_node(times, parent->node, route->entry);
    route->node = node ? node : NO_SCOPE_NODE;
    /* Each node that allocations count under multiplies the cells, so recursion adds none. */
    bool own = node && route->kind != ENTRY_HOSTCALL && parent->entry != route->entry;
    route->heap_node = own ? node : parent->heap_node;
}

static bool find_route(struct keeper *keeper, struct route *route, uint32_t key) {
    struct times *times = keeper->times;
    const struct route *parent = &keeper->top->route;
    /* A node has one depth, so no route is ever known for a scope that is too deep. */
    if (keeper->top == &keeper->scopes[SCOPE_DEPTH_MAX]) {
        ledger_limit(&times->heap->ledger, "scopes_deep", NULL,
                     "scopes nest 128 deep; deeper ones count as their parent's own time");
        return false;
    }
    uint16_t id = key % ENTRIES_MAX;
    const struct entry_record *entry = entries_at(times->entries, id);
    struct route found = {.thread = keeper->account->thread,
                          .entry = id,
                          .kind = LOAD_RELAXED(entry->kind),
                          .depth = (uint8_t)(keeper->top - keeper->scopes)};
    found.class = key & SCOPE_ON_SOCKET ? CLASS_SOCKET : entry->class;
    note_nesting(keeper, &found);
    found.cell = times_cell(times, (union time_key){.thread = found.thread,
                                                    .enclosing = parent->entry,
                                                    .entry = found.entry,
                                                    .class = found.class,
                                                    .in_hostcall = found.in_hostcall});
    if (!found.cell) return false;
    find_nodes(times, parent, &found);
    found.metered = times->options.cost != COST_WALL || found.kind == ENTRY_PHASE ||
                    (found.kind == ENTRY_HOSTCALL && times->options.hostcall_cpu);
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

struct open_scope *scope_open(struct keeper *keeper, scope_name name, struct scope_place place) {
    uint32_t key = scope_key(keeper, name);
    struct route *route = scope_route(keeper, key);
    bool known = route->key == key && route->thread == keeper->account->thread;
    if (!known && !find_route(keeper, route, key)) return NULL;
    struct open_scope *scope = keeper->top + 1;
    scope->route = *route;
    scope_set_place(scope, place);
    scope_push(keeper, scope);
    return scope;
}

static uint64_t cpu_for(struct keeper *keeper, const struct open_scope *scope) {
    const struct time_options *options = &keeper->times->options;
    if (scope->route.kind == ENTRY_HOSTCALL && options->hostcall_cpu)
        return options->meters.cpu_ns(keeper, true);
    if (scope->route.kind == ENTRY_PHASE && scope->request)
        return options->meters.cpu_ns(keeper, false);
    return 0;
}

static void enter_metered(struct keeper *keeper, struct open_scope *scope) {
    const struct time_options *options = &keeper->times->options;
    scope->start_cpu_ns = cpu_for(keeper, scope);
    scope->children_cost = 0;
    if (options->cost != COST_WALL) scope->start_cost = options->meters.cost(keeper);
}

static void start_span(struct keeper *keeper, struct open_scope *scope) {
    struct request *request = keeper->request;
    *keeper->heap_node = scope->route.heap_node;
    scope->frame_item = keeper_list_span(&keeper->frame, scope);
    scope->request = request_running(keeper);
    scope->request_item = request ? keeper_list_span(&request->recording, scope) : NULL;
}

void scope_skip(struct keeper *keeper, uint64_t wall_ns, uint64_t cpu_ns) {
    for (struct open_scope *scope = keeper->top; scope->route.kind == ENTRY_HOSTCALL; scope--) {
        scope->start_ns += wall_ns;
        scope->start_cpu_ns += cpu_ns;
    }
}

uint64_t scope_start(struct keeper *keeper, struct open_scope *scope, uint64_t now) {
    scope->start_ns = now;
    if (now < keeper->settled_ns) scope->route.plain = false;
    if (scope->route.kind != ENTRY_HOSTCALL) start_span(keeper, scope);
    if (scope->route.metered) enter_metered(keeper, scope);
    return scope->token;
}

static uint64_t leave_metered(struct keeper *keeper, struct open_scope *scope, uint64_t wall_ns,
                              uint64_t *cpu_ns) {
    const struct time_options *options = &keeper->times->options;
    uint64_t cost = 0;
    if (options->cost != COST_WALL) cost = elapsed(scope->start_cost, options->meters.cost(keeper));
    scope[-1].children_cost += cost;
    *cpu_ns = cpu_for(keeper, scope);
    if (scope->route.kind == ENTRY_HOSTCALL) {
        /* The two readings of CPU time enclose those of wall time, and part of their own cost. */
        *cpu_ns = smaller(elapsed(scope->start_cpu_ns, *cpu_ns), wall_ns);
        if (!scope->route.recursive) counter_saturate(&scope->route.cell->cpu_ns, *cpu_ns);
    }
    return cost;
}

void scope_credit(struct recording *recording, const struct open_scope *scope,
                  struct record_item *item, uint64_t now, uint64_t cpu_ns) {
    uint64_t wall_ns = elapsed(larger(scope->start_ns, recording->since_ns), now);
    if (item) item->wall_ns += wall_ns;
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

static void record_call(struct keeper *keeper, const struct finished_call *call) {
    const struct outcome *outcome = call->outcome;
    if (outcome->module)
        entries_publish(keeper->times->entries, &keeper->times->heap->ledger, outcome->module);
    if (outcome->failed) BUMP(call->route->cell->errors, 1);
    counter_saturate(&call->route->cell->bytes, outcome->bytes);
    recording_add_call(&keeper->frame, call);
    if (keeper->request) recording_add_call(&keeper->request->recording, call);
}

static void record_span(struct keeper *keeper, const struct open_scope *scope, uint64_t now,
                        uint64_t cpu_ns) {
    scope_credit(&keeper->frame, scope, scope->frame_item, now, 0);
    if (keeper->request && scope->request == request_running(keeper))
        scope_credit(&keeper->request->recording, scope, scope->request_item, now, cpu_ns);
    *keeper->heap_node = scope[-1].route.heap_node;
}

void scope_close(struct keeper *keeper, uint64_t now, const struct outcome *outcome, bool timed) {
    struct open_scope *scope = keeper->top;
    struct time_cell *cell = scope->route.cell;
    bool hostcall = scope->route.kind == ENTRY_HOSTCALL;
    uint64_t cost = elapsed(scope->start_ns, now);
    uint64_t children = scope->children_ns;
    uint64_t cpu_ns = 0; /* a hostcall's length in it; for a phase, the clock's reading */
    keeper->top = scope - 1;
    scope[-1].children_ns += cost;
    if (scope->route.metered) {
        uint64_t metered = leave_metered(keeper, scope, cost, &cpu_ns);
        if (!hostcall && keeper->times->options.cost != COST_WALL) {
            cost = metered;
            children = scope->children_cost;
        }
    }
    if (timed)
        times_count(keeper->times, cell, cost);
    else
        BUMP(cell->count, 1);
    counter_saturate(&cell->self, elapsed(children, cost));
    if (!scope->route.recursive) {
        counter_saturate(&cell->total, cost);
        amount_add_change(&cell->allocated, &scope->allocated, &keeper->account->allocated);
    }
    if (hostcall)
        record_call(keeper,
                    &(struct finished_call){scope->start_ns, now, cpu_ns, outcome, &scope->route});
    else
        record_span(keeper, scope, now, cpu_ns);
}

void scope_leave(struct keeper *keeper, uint64_t token, uint64_t now,
                 const struct outcome *outcome) {
    const struct open_scope *scope = keeper->top;
    while (scope > keeper->scopes && scope->token != token) scope--;
    if (scope == keeper->scopes) return;
    while (keeper->top != scope) keeper_abandon(keeper);
    scope_close(keeper, now, outcome, true);
}

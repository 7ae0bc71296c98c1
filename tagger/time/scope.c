#include "tagger/time/scope.h"

static void note_nesting(const struct keeper *keeper, struct route *route) {
    for (const struct open_scope *outer = keeper->top; outer > keeper->scopes; outer--) {
        route->recursive |= outer->route.entry == route->entry;
        route->in_hostcall |= outer->route.kind == ENTRY_HOSTCALL;
        route->in_client |= outer->route.class >= CLASS_MYSQL;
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

bool scope_find_route(struct keeper *keeper, struct route *route, uint64_t key) {
    struct times *times = keeper->times;
    const struct route *parent = &keeper->top->route;
    /* A node has one depth, so no route is ever known for a scope that is too deep. */
    if (keeper->top == &keeper->scopes[SCOPE_DEPTH_MAX]) {
        ledger_limit(&times->heap->ledger, "scopes_deep", NULL,
                     "scopes nest 128 deep; deeper ones count as their parent's own time");
        return false;
    }
    const struct entry_record *entry = entries_at(times->entries, (uint16_t)key);
    struct route found = {.entry = (uint16_t)key, .kind = LOAD_RELAXED(entry->kind)};
    found.class = (uint8_t)(key >> 16) ? (uint8_t)(key >> 16) : entry->class;
    note_nesting(keeper, &found);
    found.cell = times_cell(times, (union time_key){.thread = keeper->account->thread,
                                                    .enclosing = parent->entry,
                                                    .entry = found.entry,
                                                    .class = found.class,
                                                    .in_hostcall = found.in_hostcall});
    if (!found.cell) return false;
    find_nodes(times, parent, &found);
    found.metered = times->options.cost != COST_WALL || found.kind == ENTRY_PHASE ||
                    (found.kind == ENTRY_HOSTCALL && times->options.hostcall_cpu);
    found.plain_call =
        found.class && found.class < CLASS_MODULE && !found.metered && !found.in_hostcall;
    found.plain_span = !found.class && !found.metered && !found.recursive;
    if (parent->node != NO_SCOPE_NODE) found.key = key;
    *route = found;
    return true;
}

static uint64_t cpu_for(struct keeper *keeper, const struct open_scope *scope) {
    const struct time_options *options = &keeper->times->options;
    if (scope->route.kind == ENTRY_HOSTCALL && options->hostcall_cpu)
        return options->meters.cpu_ns(keeper, true);
    if (scope->route.kind == ENTRY_PHASE && scope->request)
        return options->meters.cpu_ns(keeper, false);
    return 0;
}

void scope_enter_metered(struct keeper *keeper, struct open_scope *scope) {
    const struct time_options *options = &keeper->times->options;
    scope->start_cpu_ns = cpu_for(keeper, scope);
    scope->children_cost = 0;
    if (options->cost != COST_WALL) scope->start_cost = options->meters.cost(keeper);
}

uint64_t scope_leave_metered(struct keeper *keeper, struct open_scope *scope, uint64_t *cpu_ns) {
    const struct time_options *options = &keeper->times->options;
    uint64_t cost = 0;
    if (options->cost != COST_WALL) cost = elapsed(scope->start_cost, options->meters.cost(keeper));
    scope[-1].children_cost += cost;
    *cpu_ns = cpu_for(keeper, scope);
    if (scope->route.kind == ENTRY_HOSTCALL) {
        *cpu_ns = elapsed(scope->start_cpu_ns, *cpu_ns);
        if (!scope->route.recursive) SATURATE(scope->route.cell->cpu_ns, *cpu_ns);
    }
    return cost;
}

void scope_credit_phase(struct recording *recording, const struct open_scope *scope,
                        uint64_t wall_ns, uint64_t cpu_ns) {
    if (scope->route.recursive) return;
    uint64_t spent = elapsed(larger(scope->start_cpu_ns, recording->since_cpu_ns), cpu_ns);
    recording_add_phase(recording, scope->route.entry, wall_ns, smaller(spent, wall_ns),
                        !scope->route.in_phase);
}

bool scope_surface(struct keeper *keeper, uint64_t token) {
    const struct open_scope *scope = keeper->top;
    while (scope > keeper->scopes && scope->token != token) scope--;
    if (scope == keeper->scopes) return false;
    while (keeper->top != scope) keeper_abandon(keeper);
    return true;
}

#include "tagger/time/names.h"

#include "tagger/time/scope.h"

__attribute__((noinline)) uint16_t request_names_other(struct time_accounts *accounts) {
    uint16_t other = LOAD_ACQUIRE(accounts->other_name);
    if (other) return other;
    ledger_limit(&accounts->heap->ledger, LIMIT_REQUEST_NAMES_FULL, NULL,
                 "there is room for 500 names of requests; later ones count as (other)");
    other = entries_intern(accounts->entries, ENTRY_LABEL, "(other)", CLASS_NONE, 0);
    STORE_RELEASE(accounts->other_name, other);
    return other;
}

__attribute__((noinline)) static uint16_t admit(struct time_accounts *accounts,
                                                struct timed_record *record) {
    uint16_t node = time_accounts_known_node(accounts, 0, record->name);
    if (node) return node;
    if (LOAD_RELAXED(accounts->name_count) >= REQUEST_NAMES_MAX)
        record->name_row = request_names_other(accounts);
    else
        atomic_fetch_add(&accounts->name_count, 1);
    return time_accounts_node(accounts, 0, record->name_row);
}

uint16_t request_names_give(struct stopwatch *stopwatch, struct timed_record *record, uint16_t name,
                            bool row) {
    struct time_accounts *accounts = stopwatch->accounts;
    _Atomic uint32_t *known = &stopwatch->known_names[name % KNOWN_NAMES];
    uint32_t last = LOAD_RELAXED(*known);
    bool is_known = (uint16_t)last == name;
    if (UNLIKELY(!is_known) && !entries_publish(accounts->entries, &accounts->heap->ledger, name))
        name = 0;
    record->name = name;
    record->name_row =
        row && record_period_of(&accounts->options, record) != PERIOD_WARMUP ? name : 0;
    if (UNLIKELY(!record->name_row)) return 0;
    if (LIKELY(is_known)) return (uint16_t)(last >> 16);
    uint16_t node = admit(accounts, record);
    if (node && record->name_row == name) STORE_RELAXED(*known, (uint32_t)node << 16 | name);
    return node;
}

__attribute__((noinline)) static void move_open_scopes(struct stopwatch *stopwatch) {
    for (struct open_scope *scope = stopwatch->scopes + 1; scope <= stopwatch->top; scope++) {
        scope_find_nodes(stopwatch->accounts, &scope[-1].route, &scope->route);
        scope->route.key = NO_ROUTE_KEY;
    }
}

void stopwatch_set_root(struct stopwatch *stopwatch, uint16_t node) {
    struct route *root = &stopwatch->scopes[0].route;
    if (UNLIKELY(root->node == node)) return;
    root->node = root->heap_node = node;
    if (UNLIKELY(stopwatch->top != stopwatch->scopes)) move_open_scopes(stopwatch);
    *stopwatch->heap_node = stopwatch->top->route.heap_node;
}

struct time_cell *request_names_count(struct stopwatch *stopwatch,
                                      const struct recording *recording) {
    const struct timed_record *record = &recording->record;
    union time_key key = {.enclosing = ENCLOSING_NAME, .entry = record->name_row};
    struct time_cell *cell = stopwatch_cell(stopwatch, key);
    time_accounts_count_stretch(stopwatch->accounts, cell, record->elapsed_ns,
                                elapsed(recording->detail.queued_ns, record->wall_ns),
                                (amount){(int64_t)record->allocs, (int64_t)record->alloc_bytes});
    if (LIKELY(cell)) BUMP(cell->bytes, (uint64_t)at_least(record->net_bytes, 0));
    return cell;
}

uint32_t view_open_requests(const struct ledger_view *view) {
    uint32_t open = 0;
    for (uint32_t index = 0; index < view_count(view, SECTION_OPEN_REQUESTS); index++)
        open += LOAD_RELAXED(view->open_requests[index].open) != 0;
    return open;
}

unsigned view_oldest_requests(const struct ledger_view *view,
                              struct begun_request oldest[OLDEST_LISTED]) {
    unsigned count = 0;
    for (uint32_t index = 0; index < view_count(view, SECTION_OPEN_REQUESTS); index++) {
        const struct open_request_record *record = &view->open_requests[index];
        if (!LOAD_ACQUIRE(record->open)) continue;
        struct begun_request request = {LOAD_RELAXED(record->start_ns), LOAD_RELAXED(record->name)};
        unsigned at = count < OLDEST_LISTED ? count++ : count;
        for (; at && oldest[at - 1].start_ns > request.start_ns; at--)
            if (at < OLDEST_LISTED) oldest[at] = oldest[at - 1];
        if (at < OLDEST_LISTED) oldest[at] = request;
    }
    return count;
}

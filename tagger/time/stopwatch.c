#include "tagger/time/stopwatch.h"

#include "tagger/time/names.h"
#include "tagger/time/places.h"
#include "tagger/time/ring.h"
#include "tagger/time/scope.h"

/* Tokens differ between threads and from a parent's, so that a stray one closes nothing. */
enum { TOKEN_BITS = 44 };

void stopwatch_begin(struct stopwatch *stopwatch, struct time_accounts *accounts,
                     struct account *account, uint16_t *heap_node, uint64_t start_ns) {
    stopwatch->accounts = accounts;
    stopwatch->account = account;
    stopwatch->octaves = accounts->heap->ledger.view.octaves;
    stopwatch->heap_node = heap_node;
    stopwatch->top = stopwatch->scopes;
    stopwatch->request = NULL;
    stopwatch->settled_ns = start_ns;
    stopwatch->last_token = atomic_fetch_add(&accounts->stopwatches_begun, 1) << TOKEN_BITS;
    stopwatch->scopes[0] = (struct open_scope){.floor = UINTPTR_MAX};
    stopwatch->checkpoint_cost = accounts->options.cost == COST_WALL ? start_ns : 0;
    stopwatch->checkpoint_in_scopes = 0;
    stopwatch->checkpoint_allocated = (amount){0};
    recording_begin(&stopwatch->frame, RECORD_FRAME, start_ns, accounts->options.hostcall_cpu);
    stopwatch->frame.since_allocated = (amount){0};
    stopwatch->frame.since_net = 0;
    stopwatch->frame.since_cpu_ns = 0;
    stopwatch->idle = false;
    stopwatch->cpu = (struct cpu_clock){0};
    stopwatch->turns = (struct loop_turns){0};
    stopwatch->aftermath = (struct aftermath){0};
    places_add_sites(stopwatch); /* drops an earlier thread's */
}

void stopwatch_forget_routes(struct stopwatch *stopwatch) {
    for (unsigned i = 0; i < ROUTES; i++) stopwatch->routes[i].key = NO_ROUTE_KEY;
    for (unsigned i = 1; i <= SCOPE_DEPTH_MAX; i++) stopwatch->scopes[i].route.key = NO_ROUTE_KEY;
}

void stopwatch_abandon(struct stopwatch *stopwatch) {
    struct open_scope *scope = stopwatch->top--;
    BUMP(scope->route.cell->abandoned, 1);
    scope[-1].children_ns += scope->children_ns;
    scope[-1].children_cost += scope->children_cost;
    *stopwatch->heap_node = scope[-1].route.heap_node;
}

void stopwatch_unwind(struct stopwatch *stopwatch, uintptr_t address) {
    const struct open_scope *gone = stopwatch->scopes + 1;
    while (gone <= stopwatch->top && gone->address >= address) gone++;
    while (stopwatch->top >= gone) stopwatch_abandon(stopwatch);
}

/* All of the thread's cost so far that lies in some scope or hostcall. */
static uint64_t cost_in_scopes(const struct stopwatch *stopwatch, uint64_t cost) {
    const struct open_scope *root = stopwatch->scopes;
    bool in_wall = stopwatch->accounts->options.cost == COST_WALL;
    uint64_t closed = in_wall ? root->children_ns : root->children_cost;
    if (stopwatch->top == root) return closed;
    return closed + elapsed(in_wall ? root[1].start_ns : root[1].start_cost, cost);
}

void stopwatch_checkpoint(struct stopwatch *stopwatch, uint16_t entry, uint64_t now) {
    const struct time_options *options = &stopwatch->accounts->options;
    uint64_t cost = options->cost == COST_WALL ? now : options->meters.cost(stopwatch);
    uint64_t in_scopes = cost_in_scopes(stopwatch, cost);
    uint64_t stretch = elapsed(stopwatch->checkpoint_cost, cost);
    time_accounts_count_stretch(
        stopwatch->accounts, stopwatch_cell(stopwatch, (union time_key){.entry = entry}), stretch,
        elapsed(elapsed(stopwatch->checkpoint_in_scopes, in_scopes), stretch),
        stopwatch->account->allocated - stopwatch->checkpoint_allocated);
    stopwatch->checkpoint_in_scopes = in_scopes;
    stopwatch->checkpoint_cost = cost;
    stopwatch->checkpoint_allocated = stopwatch->account->allocated;
}

void stopwatch_note_record(struct stopwatch *stopwatch, const struct recording *recording) {
    stopwatch->settled_ns =
        larger(stopwatch->settled_ns, larger(recording->since_ns, recording->record.start_ns));
    for (struct open_scope *scope = stopwatch->top; UNLIKELY(scope > stopwatch->scopes); scope--)
        scope->route.plain = false;
}

struct record_item *stopwatch_list_span(struct recording *recording,
                                        const struct open_scope *scope) {
    struct timed_record *record = &recording->record;
    if (!recording_offer(record, LIST_SPANS)) return NULL;
    struct record_item *item = &record->items[record->item_count++];
    *item = (struct record_item){.start_ns = elapsed(record->start_ns, scope->start_ns),
                                 .entry = scope->route.entry,
                                 .list = LIST_SPANS,
                                 .depth = (uint8_t)recording_depth(recording, scope->route.depth)};
    return item;
}

void stopwatch_settle(struct stopwatch *stopwatch, struct recording *recording, uint64_t now,
                      uint64_t cpu_ns) {
    struct timed_record *record = &recording->record;
    places_add_sites(stopwatch);
    for (const struct open_scope *scope = stopwatch->scopes + 1; UNLIKELY(scope <= stopwatch->top);
         scope++) {
        if (scope->route.kind == ENTRY_HOSTCALL) continue;
        if (record->kind == RECORD_FRAME)
            scope_credit(stopwatch, recording, scope, scope->frame_item, now, 0);
        else if (scope->request == LOAD_RELAXED(stopwatch->request->id))
            scope_credit(stopwatch, recording, scope, scope->request_item, now, cpu_ns);
    }
    uint64_t wall_ns = elapsed(recording->since_ns, now);
    amount allocated = stopwatch->account->allocated - recording->since_allocated;
    record->wall_ns = saturating_sum(record->wall_ns, wall_ns);
    record->cpu_ns += smaller(elapsed(recording->since_cpu_ns, cpu_ns), wall_ns);
    record->elapsed_ns = larger(elapsed(record->start_ns, now), record->wall_ns);
    record->allocs += (uint64_t)allocated[BLOCKS];
    record->alloc_bytes += (uint64_t)allocated[BYTES];
    record->net_bytes += stopwatch->account->net - recording->since_net;
    record->tid = stopwatch->tid;
    recording->since_ns = now;
    recording->since_cpu_ns = cpu_ns;
    recording->since_allocated = stopwatch->account->allocated;
    recording->since_net = stopwatch->account->net;
    stopwatch_note_record(stopwatch, recording);
}

static void measure_heap(struct stopwatch *stopwatch, struct timed_record *record) {
    struct heap *heap = stopwatch->accounts->heap;
    struct account *account = stopwatch->account;
    int64_t live = LOAD_RELAXED(heap->published) + account->net - account->published_net;
    int64_t peak = live + heap_high_water(account) - account->net;
    /* The first frame begins with the thread, before its high water was watched. The process's peak
     * may be older than a later thread, which can't have held more than it allocated. */
    if (!record->number) {
        int64_t most = LOAD_RELAXED(heap->peak);
        int64_t holding_all = live + account->allocated[BYTES] - account->net;
        if (stopwatch->tid != heap->ledger.view.header->pid && holding_all < most)
            most = holding_all;
        if (most > peak) peak = most;
    }
    record->live_bytes = live > 0 ? live : 0;
    record->peak_bytes = peak > 0 ? peak : 0;
}

void stopwatch_end_frame(struct stopwatch *stopwatch, uint64_t now) {
    struct recording *frame = &stopwatch->frame;
    uint64_t number = frame->record.number;
    stopwatch_settle(stopwatch, frame, now, stopwatch_cpu_ns(stopwatch, now));
    measure_heap(stopwatch, &frame->record);
    stopwatch_publish(stopwatch, frame);
    recording_begin(frame, RECORD_FRAME, now, stopwatch->accounts->options.hostcall_cpu);
    frame->record.number = number + 1;
    stopwatch->idle = false;
    for (struct open_scope *scope = stopwatch->scopes + 1; scope <= stopwatch->top; scope++)
        if (scope->route.kind != ENTRY_HOSTCALL)
            scope->frame_item = stopwatch_list_span(frame, scope);
}

enum record_period record_period_of(const struct time_options *options,
                                    const struct timed_record *record) {
    if (UNLIKELY(record->number < options->warmup_count ||
                 record->start_ns < options->warmup_until_ns))
        return PERIOD_WARMUP;
    return record->kind == RECORD_FRAME && !record->number ? PERIOD_STARTUP : PERIOD_STEADY;
}

__attribute__((noinline)) static void
count_phases(struct stopwatch *stopwatch, const struct timed_record *record, union time_key key) {
    for (unsigned i = 0; i < record->phase_count; i++) {
        key.entry = record->phases[i].entry;
        time_accounts_count_stretch(stopwatch->accounts, stopwatch_cell(stopwatch, key),
                                    record->phases[i].wall_ns, record->phases[i].wall_ns,
                                    (amount){0});
    }
}

static void count_connections(struct stopwatch *stopwatch, const uint64_t *counts) {
    if (LIKELY(!(counts[0] | counts[1] | counts[2] | counts[3]))) return;
    _Static_assert(SOURCE_COUNT == 4, "that tests every source");
    for (unsigned source = 0; source < SOURCE_COUNT; source++)
        if (counts[source])
            atomic_fetch_add(&stopwatch->accounts->heap->ledger.view.timing->connections[source],
                             counts[source]);
}

static void count_record(struct stopwatch *stopwatch, const struct timed_record *record,
                         enum record_period period) {
    union time_key key = {.enclosing = (uint16_t)(ENCLOSING_FRAME + record->kind),
                          .in_hostcall = (uint8_t)period};
    uint64_t length_ns = record->counts_elapsed ? record->elapsed_ns : record->wall_ns;
    time_accounts_count_stretch(stopwatch->accounts, stopwatch_cell(stopwatch, key), length_ns,
                                length_ns,
                                (amount){(int64_t)record->allocs, (int64_t)record->alloc_bytes});
    if (UNLIKELY(period == PERIOD_WARMUP)) return;
    if (UNLIKELY(record->phase_count)) count_phases(stopwatch, record, key);
    if (UNLIKELY(record->kind != RECORD_REQUEST)) return;
    count_connections(stopwatch, record->connections);
}

void stopwatch_publish(struct stopwatch *stopwatch, struct recording *recording) {
    enum record_period period = record_period_of(&stopwatch->accounts->options, &recording->record);
    recording->detail.period = (uint8_t)period;
    count_record(stopwatch, &recording->record, period);
    ring_put(stopwatch->accounts, recording, &stopwatch->hold, &stopwatch->forecast);
    if (UNLIKELY(recording->record.kind != RECORD_REQUEST)) return;
    aftermath_begin(stopwatch, recording,
                    LIKELY(period != PERIOD_WARMUP) ? request_names_count(stopwatch, recording)
                                                    : NULL);
}

#include "tagger/time/keeper.h"

#include "tagger/time/ring.h"
#include "tagger/time/scope.h"

/* Tokens differ between threads and from a parent's, so that a stray one closes nothing. */
enum { TOKEN_BITS = 44 };

void keeper_begin(struct keeper *keeper, struct times *times, struct account *account,
                  uint16_t *heap_node, uint64_t start_ns) {
    keeper->times = times;
    keeper->account = account;
    keeper->octaves = times->heap->ledger.view.octaves;
    keeper->heap_node = heap_node;
    keeper->top = keeper->scopes;
    keeper->request = NULL;
    keeper->settled_ns = start_ns;
    keeper->last_token = atomic_fetch_add(&times->keepers_begun, 1) << TOKEN_BITS;
    keeper->scopes[0] = (struct open_scope){.floor = UINTPTR_MAX};
    keeper->checkpoint_cost = times->options.cost == COST_WALL ? start_ns : 0;
    keeper->checkpoint_allocated = (amount){0};
    recording_begin(&keeper->frame, RECORD_FRAME, start_ns, times->options.hostcall_cpu);
    keeper->frame.since_allocated = (amount){0};
    keeper->frame.since_net = 0;
}

void keeper_forget_routes(struct keeper *keeper) {
    for (unsigned i = 0; i < ROUTES; i++) keeper->routes[i].key = NO_ROUTE_KEY;
    for (unsigned i = 1; i <= SCOPE_DEPTH_MAX; i++) keeper->scopes[i].route.key = NO_ROUTE_KEY;
}

void keeper_abandon(struct keeper *keeper) {
    struct open_scope *scope = keeper->top--;
    BUMP(scope->route.cell->abandoned, 1);
    scope[-1].children_ns += scope->children_ns;
    scope[-1].children_cost += scope->children_cost;
    *keeper->heap_node = scope[-1].route.heap_node;
}

void keeper_unwind(struct keeper *keeper, uintptr_t address) {
    const struct open_scope *gone = keeper->scopes + 1;
    while (gone <= keeper->top && gone->address >= address) gone++;
    while (keeper->top >= gone) keeper_abandon(keeper);
}

void keeper_checkpoint(struct keeper *keeper, uint16_t entry, uint64_t now) {
    const struct time_options *options = &keeper->times->options;
    uint64_t cost = options->cost == COST_WALL ? now : options->meters.cost(keeper);
    times_count_whole(keeper->times,
                      (union time_key){.thread = keeper->account->thread, .entry = entry},
                      elapsed(keeper->checkpoint_cost, cost),
                      keeper->account->allocated - keeper->checkpoint_allocated);
    keeper->checkpoint_cost = cost;
    keeper->checkpoint_allocated = keeper->account->allocated;
}

void keeper_note_record(struct keeper *keeper, const struct recording *recording) {
    keeper->settled_ns =
        larger(keeper->settled_ns, larger(recording->since_ns, recording->record.start_ns));
    for (struct open_scope *scope = keeper->top; scope > keeper->scopes; scope--)
        scope->route.plain = false;
}

struct record_item *keeper_list_span(struct recording *recording, const struct open_scope *scope) {
    struct timed_record *record = &recording->record;
    if (!recording_offer(record, LIST_SPANS)) return NULL;
    struct record_item *item = &record->items[record->item_count++];
    *item = (struct record_item){.start_ns = elapsed(record->start_ns, scope->start_ns),
                                 .entry = scope->route.entry,
                                 .list = LIST_SPANS,
                                 .depth = (uint8_t)recording_depth(recording, scope->route.depth)};
    return item;
}

void keeper_settle(struct keeper *keeper, struct recording *recording, uint64_t now,
                   uint64_t cpu_ns) {
    struct timed_record *record = &recording->record;
    for (const struct open_scope *scope = keeper->scopes + 1; scope <= keeper->top; scope++) {
        if (scope->route.kind == ENTRY_HOSTCALL) continue;
        if (record->kind == RECORD_FRAME)
            scope_credit(recording, scope, scope->frame_item, now, 0);
        else if (scope->request == LOAD_RELAXED(keeper->request->id))
            scope_credit(recording, scope, scope->request_item, now, cpu_ns);
    }
    uint64_t wall_ns = elapsed(recording->since_ns, now);
    amount allocated = keeper->account->allocated - recording->since_allocated;
    record->wall_ns = saturating_sum(record->wall_ns, wall_ns);
    record->cpu_ns += smaller(elapsed(recording->since_cpu_ns, cpu_ns), wall_ns);
    record->elapsed_ns = larger(elapsed(record->start_ns, now), record->wall_ns);
    record->allocs += (uint64_t)allocated[BLOCKS];
    record->alloc_bytes += (uint64_t)allocated[BYTES];
    record->net_bytes += keeper->account->net - recording->since_net;
    record->tid = keeper->tid;
    recording->since_ns = now;
    recording->since_cpu_ns = cpu_ns;
    recording->since_allocated = keeper->account->allocated;
    recording->since_net = keeper->account->net;
    keeper_note_record(keeper, recording);
}

static void measure_heap(struct keeper *keeper, struct timed_record *record) {
    struct heap *heap = keeper->times->heap;
    struct account *account = keeper->account;
    int64_t live = LOAD_RELAXED(heap->published) + account->net - account->published_net;
    int64_t peak = live + heap_high_water(account) - account->net;
    /* The first frame begins with the thread, before its high water was watched. The process's peak
     * may be older than a later thread, which can't have held more than it allocated. */
    if (!record->number) {
        int64_t most = LOAD_RELAXED(heap->peak);
        int64_t holding_all = live + account->allocated[BYTES] - account->net;
        if (keeper->tid != heap->ledger.view.header->pid && holding_all < most) most = holding_all;
        if (most > peak) peak = most;
    }
    record->live_bytes = live > 0 ? live : 0;
    record->peak_bytes = peak > 0 ? peak : 0;
}

void keeper_end_frame(struct keeper *keeper, uint64_t now) {
    struct recording *frame = &keeper->frame;
    uint64_t number = frame->record.number;
    keeper_settle(keeper, frame, now, 0);
    measure_heap(keeper, &frame->record);
    keeper_publish(keeper, &frame->record);
    recording_begin(frame, RECORD_FRAME, now, keeper->times->options.hostcall_cpu);
    frame->record.number = number + 1;
    for (struct open_scope *scope = keeper->scopes + 1; scope <= keeper->top; scope++)
        if (scope->route.kind != ENTRY_HOSTCALL) scope->frame_item = keeper_list_span(frame, scope);
}

void keeper_publish(struct keeper *keeper, struct timed_record *record) {
    union time_key key = {.thread = keeper->account->thread,
                          .enclosing = (uint16_t)(ENCLOSING_FRAME + record->kind)};
    times_count_whole(keeper->times, key, record->wall_ns,
                      (amount){(int64_t)record->allocs, (int64_t)record->alloc_bytes});
    for (unsigned i = 0; i < record->phase_count; i++) {
        key.entry = record->phases[i].entry;
        times_count_whole(keeper->times, key, record->phases[i].wall_ns, (amount){0});
    }
    for (unsigned source = 0; record->kind == RECORD_REQUEST && source < SOURCE_COUNT; source++)
        if (record->connections[source])
            atomic_fetch_add(&keeper->times->heap->ledger.view.timing->connections[source],
                             record->connections[source]);
    ring_put(keeper->times, record, &keeper->hold);
}

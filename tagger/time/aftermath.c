#include "tagger/time/aftermath.h"

#include "tagger/time/names.h"

void aftermath_begin(struct stopwatch *stopwatch, const struct recording *recording,
                     struct time_cell *name_cell) {
    struct aftermath *aftermath = &stopwatch->aftermath;
    if (UNLIKELY(stopwatch->request)) return;
    if (UNLIKELY(stopwatch->scopes[0].route.node)) stopwatch_set_root(stopwatch, 0);
    aftermath->state = AFTERMATH_FREES;
    aftermath->seq = recording->record.seq;
    aftermath->name_cell = name_cell;
    aftermath->period = recording->detail.period;
    aftermath->places = recording->places;
    aftermath->kept = aftermath->net = recording->record.net_bytes;
    aftermath->since_net = stopwatch->account->net;
    aftermath->net_change = 0;
}

/* False if that can't be told quickly. */
static bool find_size(struct heap *heap, uintptr_t address, size_t *size) {
    block_entry *entry;
    struct block block;
    if (heap->sample_bytes || !blockmap_coarse_entry(&heap->blocks, address, &entry)) return false;
    *size = entry_read(entry, address, &block) && block.cell ? block.size : 0;
    return true;
}

__attribute__((noinline)) void aftermath_note_buffer(struct stopwatch *stopwatch,
                                                     uintptr_t bytes_at) {
    enum { HEADER_MAX = 64 }; /* of an object that holds the bytes */
    struct aftermath *aftermath = &stopwatch->aftermath;
    uintptr_t block = stopwatch->account->last_block;
    if (stopwatch->request && aftermath->in_event_loop && bytes_at - block <= HEADER_MAX &&
        find_size(stopwatch->accounts->heap, block, &aftermath->buffer_size))
        aftermath->buffer = block;
}

__attribute__((noinline)) int64_t aftermath_settle_buffer(struct stopwatch *stopwatch) {
    struct aftermath *aftermath = &stopwatch->aftermath;
    size_t size;
    bool freed = find_size(stopwatch->accounts->heap, aftermath->buffer, &size) &&
                 size != aftermath->buffer_size;
    aftermath->buffer = 0;
    return freed && !aftermath->prepared ? (int64_t)aftermath->buffer_size : 0;
}

/* A timer that the request set may leak at any later time, so this can't wait for a sign of it. */
__attribute__((cold, noinline)) static void note_event_loop(struct stopwatch *stopwatch) {
    stopwatch->aftermath.loop_noted = true;
    ledger_limit(&stopwatch->accounts->heap->ledger, LIMIT_AFTER_RESPONSE, NULL,
                 "some requests were answered in an event loop; what was allocated after a "
                 "response counts in no request");
}

__attribute__((noinline)) static void run_on(struct stopwatch *stopwatch, uint16_t name_node) {
    struct aftermath *aftermath = &stopwatch->aftermath;
    if (aftermath->in_event_loop) return note_event_loop(stopwatch);
    if (aftermath->state != AFTERMATH_FREES) return;
    aftermath->state = AFTERMATH_RUNS_ON;
    aftermath->counted = stopwatch->account->allocated;
    stopwatch_set_root(stopwatch, name_node);
}

void aftermath_run_on(struct stopwatch *stopwatch, uint16_t name_node) {
    if (UNLIKELY(!stopwatch->aftermath.loop_noted)) run_on(stopwatch, name_node);
}

/* Frees first pay for what was prepared, which was never in the request's net. */
static int64_t net_change_of(const struct aftermath *aftermath, int64_t threads_net) {
    int64_t change = threads_net - aftermath->since_net;
    if (LIKELY(change < 0)) {
        int64_t freed = at_least(-change - at_least(aftermath->prepared, 0), 0);
        change = at_least(-freed, -at_least(aftermath->kept, 0));
    }
    bool may_rise = aftermath->state == AFTERMATH_RUNS_ON;
    return may_rise || change < aftermath->net_change ? change : aftermath->net_change;
}

__attribute__((noinline)) static void add_allocations(struct stopwatch *stopwatch,
                                                      amount allocated) {
    const struct aftermath *aftermath = &stopwatch->aftermath;
    struct time_cell *all =
        stopwatch_cell(stopwatch, (union time_key){.enclosing = ENCLOSING_REQUEST,
                                                   .in_hostcall = aftermath->period});
    if (all) amount_add(&all->allocated, allocated);
    if (aftermath->name_cell) amount_add(&aftermath->name_cell->allocated, allocated);
}

static void amend(struct stopwatch *stopwatch, struct amendment amendment) {
    struct aftermath *aftermath = &stopwatch->aftermath;
    int64_t counted = at_least(aftermath->net, 0);
    aftermath->net += amendment.net_bytes + amendment.prepared_bytes;
    if (LIKELY(aftermath->name_cell))
        BUMP(aftermath->name_cell->bytes, (uint64_t)(at_least(aftermath->net, 0) - counted));
    ring_amend(stopwatch->accounts, aftermath->seq, aftermath->places, amendment, &stopwatch->hold);
}

static void settle(struct stopwatch *stopwatch) {
    struct aftermath *aftermath = &stopwatch->aftermath;
    amount allocated = {0};
    if (UNLIKELY(aftermath->state == AFTERMATH_RUNS_ON)) {
        allocated = stopwatch->account->allocated - aftermath->counted;
        aftermath->counted += allocated;
    }
    int64_t net_change = net_change_of(aftermath, stopwatch->account->net);
    if (UNLIKELY(!allocated[BLOCKS] && net_change == aftermath->net_change)) return;
    amend(stopwatch, (struct amendment){.allocated = allocated,
                                        .net_bytes = net_change - aftermath->net_change});
    aftermath->net_change = net_change;
    if (UNLIKELY(allocated[BLOCKS])) add_allocations(stopwatch, allocated);
}

/* A thread that goes back to waiting for work is done with the connection. What was prepared and
 * has not been freed since the response was freed by the request itself, as Python's buffer for its
 * first read is, or else is lost. Either way the net lacks it. */
__attribute__((noinline)) static void settle_prepared(struct stopwatch *stopwatch) {
    int64_t bytes = aftermath_still_prepared(&stopwatch->aftermath, stopwatch->account->net);
    if (bytes) amend(stopwatch, (struct amendment){.prepared_bytes = bytes});
}

void aftermath_pause(struct stopwatch *stopwatch, enum pause_kind kind, uintptr_t stack) {
    struct aftermath *aftermath = &stopwatch->aftermath;
    if (UNLIKELY(stopwatch->request)) return;
    if (LIKELY(aftermath->state)) settle(stopwatch);
    bool runs_on = aftermath->state == AFTERMATH_RUNS_ON;
    if (LIKELY(kind == PAUSE_READ) ||
        (kind == PAUSE_POLL && runs_on && stack != aftermath->loop_poll))
        return;
    if (kind == PAUSE_WORK) settle_prepared(stopwatch);
    if (runs_on) stopwatch_set_root(stopwatch, 0);
    if (kind == PAUSE_POLL) aftermath->loop_poll = stack;
    aftermath->state = AFTERMATH_NONE;
    aftermath->in_event_loop |= kind == PAUSE_EVENTS;
    if (kind == PAUSE_POLL && aftermath->has_turned) return;
    aftermath->has_turned = kind != PAUSE_EVENTS;
    aftermath->turned_net = stopwatch->account->net;
}

void aftermath_end_process(struct stopwatch *stopwatch) {
    struct aftermath *aftermath = &stopwatch->aftermath;
    struct time_cell *cell = aftermath->state ? aftermath->name_cell : NULL;
    if (!cell || LOAD_RELAXED(cell->count) < 2 || aftermath->net <= 0) return;
    uint64_t others = elapsed((uint64_t)aftermath->net, LOAD_RELAXED(cell->bytes));
    uint64_t net = smaller((uint64_t)aftermath->net, others / (LOAD_RELAXED(cell->count) - 1));
    aftermath->net = (int64_t)net;
    STORE_RELAXED(cell->bytes, others + net);
}

#include "tagger/time/places.h"

#include "tagger/time/requests.h"

/* Whatever CPU time the stretch before the call can't hold was spent in it. */
static void note_cpu_inside(struct recording *recording, const struct finished_call *call,
                            uint64_t cpu_ns) {
    bool read = recording->read_ns > recording->since_ns;
    uint64_t before_ns = elapsed(read ? recording->read_ns : recording->since_ns, call->start_ns);
    uint64_t spent_ns = elapsed(read ? recording->read_cpu_ns : recording->since_cpu_ns, cpu_ns);
    recording->detail.calls_cpu_ns +=
        smaller(elapsed(before_ns, spent_ns), elapsed(call->start_ns, call->end_ns));
    recording->read_ns = call->end_ns;
    recording->read_cpu_ns = cpu_ns;
}

void places_add_call(struct stopwatch *stopwatch, const struct finished_call *call) {
    const struct time_options *options = &stopwatch->accounts->options;
    uint64_t wall_ns = elapsed(call->start_ns, call->end_ns);
    bool asks_cpu = wall_ns >= PLACE_TICK_NS && !options->hostcall_cpu;
    uint64_t cpu_ns = asks_cpu ? options->meters.cpu_ns(stopwatch, true) : 0;
    bool on_peer = call->outcome->peer && call->route->class == CLASS_SOCKET;
    uint32_t cell = options->meters.cell ? options->meters.cell() : 0;
    struct record_place place = {.weight_ns = larger(wall_ns, PLACE_TICK_NS),
                                 .cell = cell,
                                 .likeness = cell,
                                 .entry = call->route->entry,
                                 .peer = call->outcome->peer,
                                 .part = on_peer ? CLASS_PEER : call->route->class};
    struct recording *recordings[] = {&stopwatch->frame,
                                      stopwatch->request ? &stopwatch->request->recording : NULL};
    for (unsigned i = 0; i < 2 && recordings[i]; i++) {
        recording_add_place(recordings[i], place);
        if (asks_cpu) note_cpu_inside(recordings[i], call, cpu_ns);
    }
}

/* A node's word has its call in the high half, and its parent in the low. */
static const struct call_record *step_out(const struct ledger_view *view, uint32_t *node) {
    uint64_t word = LOAD_RELAXED(view->nodes[*node]);
    *node = (uint32_t)word;
    return &view->calls[word >> 32];
}

/* NULL if the stack has none. */
static const struct call_record *innermost_interpreted(const struct ledger_view *view,
                                                       uint32_t node) {
    while (node) {
        const struct call_record *call = step_out(view, &node);
        if (call->name_text) return call;
    }
    return NULL;
}

/* An interpreted call's `address` is its line, and its `function` its file. */
static uint64_t add_call(uint64_t hash, const struct call_record *call, bool with_address) {
    uint64_t function = hash_word(call->function ^ (uint64_t)call->module << 48) + call->name_text;
    return hash_word(function ^ hash ^ hash >> 29 ^ (with_address ? call->address : 0));
}

/* The innermost call of the stack is the return from the handler. Samples are alike if they differ
 * only in where they fell inside the native function under that. An interpreter's own native calls
 * change with each instruction that it runs, and are passed over. */
static uint32_t likeness_of(const struct ledger_view *view, uint32_t cell) {
    uint32_t node = view->cells[cell].node;
    step_out(view, &node);
    const struct call_record *interpreted = innermost_interpreted(view, node);
    if (!interpreted) {
        const struct call_record *call = step_out(view, &node);
        return (uint32_t)(add_call(node, call, false) >> 32);
    }
    uint64_t hash = 0;
    for (bool innermost = true; node;) {
        const struct call_record *call = step_out(view, &node);
        if (!call->name_text && call->module == interpreted->module) continue;
        hash = add_call(hash, call, !innermost || call->name_text);
        innermost = false;
    }
    return (uint32_t)(hash >> 32);
}

void places_add_sample(struct stopwatch *stopwatch, uint64_t weight_ns) {
    const struct ledger_view *view = &stopwatch->accounts->heap->ledger.view;
    if (!stopwatch_is_recording(stopwatch) || stopwatch->top->route.class ||
        stopwatch->top->route.in_hostcall)
        return;
    uint32_t cell = stopwatch->accounts->options.meters.cell();
    if (!cell || !view->cells[cell].node) return;
    struct record_place place = {.weight_ns = weight_ns,
                                 .cell = cell,
                                 .part = PART_CPU,
                                 .likeness = likeness_of(view, cell)};
    recording_add_place(&stopwatch->frame, place);
    if (stopwatch->request) recording_add_place(&stopwatch->request->recording, place);
}

void places_add_sites(struct stopwatch *stopwatch) {
    tally_pour(&stopwatch->tally, stopwatch->frame.record.number ? &stopwatch->frame.detail : NULL,
               stopwatch->request ? &stopwatch->request->recording.detail : NULL);
}

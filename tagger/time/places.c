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
    struct record_place place = {.weight_ns = larger(wall_ns, PLACE_TICK_NS),
                                 .cell = options->meters.cell ? options->meters.cell() : 0,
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

void places_add_sites(struct stopwatch *stopwatch) {
    struct tally *tally = &stopwatch->tally;
    if (!tally->used_count && !tally->largest_count) return;
    tally->busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    tally_fold(tally);
    struct record_detail *frame = stopwatch->frame.record.number ? &stopwatch->frame.detail : NULL;
    struct record_detail *request =
        stopwatch->request ? &stopwatch->request->recording.detail : NULL;
    while (tally->largest_count) {
        struct record_site site = tally->largest[--tally->largest_count];
        if (frame) sites_keep_largest(frame->sites, &frame->site_count, site);
        if (request) sites_keep_largest(request->sites, &request->site_count, site);
    }
    atomic_signal_fence(memory_order_seq_cst);
    tally->busy = false;
}

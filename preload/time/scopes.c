#include "preload/time/scopes.h"

#include "preload/memory/timeline.h"
#include "preload/process/snapshots.h"
#include "preload/time/meters.h"
#include "preload/time/quick.h"
#include "tagger/time/ring.h"

/* The longest that a streamed record waits for the trace, while others follow it. */
#define STREAM_WAIT_NS UINT64_C(250000000)

static const struct outcome no_outcome;

entry_id scopes_entry(enum entry_kind kind, const char *name, enum hostcall_class class) {
    return entries_intern(&timekeeping.entries, kind, name, class, 0);
}

__attribute__((noinline)) static scope_token enter_slowly(entry_id entry, uintptr_t stack) {
    struct timekeeper *own = entry ? timekeeper_take(stack, true) : NULL;
    if (!own) return 0;
    if (UNLIKELY(own->keeper.top->floor <= stack)) timekeeper_drop_dead(own, stack);
    scope_token token = timekeeper_enter(own, entry, (struct scope_place){stack, true});
    timekeeper_give_back(own);
    return token;
}

scope_token scopes_enter(entry_id entry, uintptr_t stack) {
    return scopes_enter_quickly(entry, false, stack) ?: enter_slowly(entry, stack);
}

__attribute__((noinline)) static void leave_slowly(scope_token token,
                                                   const struct outcome *outcome) {
    struct timekeeper *own =
        token ? timekeeper_take((uintptr_t)__builtin_dwarf_cfa(), false) : NULL;
    if (!own) return;
    uint64_t now = own->ended_ns;
    bool stale = own->ended_token != token && !clock_read(&own->clock, &now);
    if (stale) now = clock_set(&own->clock);
    scope_leave(&own->keeper, token, now, outcome ? outcome : &no_outcome);
    /* Last, unlike in timekeeper_now, so that a point is no part of the scope. */
    if (stale) timeline_tick();
    timekeeper_give_back(own);
}

void scopes_leave(scope_token token, const struct outcome *outcome) {
    if (outcome || !scopes_leave_quickly(token, false, 0)) leave_slowly(token, outcome);
}

void scopes_count(entry_id entry, uint64_t wall_ns, const struct outcome *outcome) {
    struct timekeeper *own = entry ? TIMEKEEPER_TAKE(true) : NULL;
    if (!own) return;
    struct keeper *keeper = &own->keeper;
    uint64_t now = timekeeper_now(own);
    struct open_scope *scope = scope_open(keeper, entry, (struct scope_place){0});
    if (scope) {
        scope_start(keeper, scope, elapsed(wall_ns, now));
        scope_close(keeper, now, outcome ? outcome : &no_outcome, wall_ns != 0);
    }
    timekeeper_give_back(own);
}

uint64_t scopes_now(void) {
    struct timekeeper *own = TIMEKEEPER_TAKE(true);
    if (!own) return 0;
    uint64_t now = timekeeper_now(own);
    timekeeper_give_back(own);
    return now;
}

/* After a record: empties the ring into the trace before it can fill. */
static void stream(uint64_t now) {
    static _Atomic uint64_t last_ns;
    if (!profiler.settings.stream) return;
    const struct timing_record *timing = profiler.heap.ledger.view.timing;
    uint64_t waiting = elapsed(LOAD_RELAXED(timing->streamed), LOAD_RELAXED(timing->next_seq));
    if (2 * waiting < timing->ring_size && elapsed(LOAD_RELAXED(last_ns), now) < STREAM_WAIT_NS)
        return;
    STORE_RELAXED(last_ns, now);
    snapshots_stream_records();
}

void frames_end(void) {
    struct timekeeper *own = TIMEKEEPER_TAKE(true);
    if (!own) return;
    uint64_t now = timekeeper_now(own);
    keeper_end_frame(&own->keeper, now);
    timekeeper_give_back(own);
    stream(now);
}

void frames_add_phase(entry_id phase, uint64_t since_ns) {
    struct timekeeper *own = phase ? TIMEKEEPER_TAKE(false) : NULL;
    if (!own) return;
    struct recording *frame = &own->keeper.frame;
    uint64_t wall_ns = elapsed(larger(since_ns, frame->record.start_ns), timekeeper_now(own));
    if (entries_publish(&timekeeping.entries, &profiler.heap.ledger, phase))
        recording_add_phase(frame, phase, wall_ns, 0, true);
    timekeeper_give_back(own);
}

request_id requests_begin(entry_id name, uintptr_t stack, uint64_t start_ns) {
    struct timekeeper *own = TIMEKEEPER_TAKE(true);
    if (!own) return 0;
    struct keeper *keeper = &own->keeper;
    if (stack) timekeeper_drop_request(own, stack + 1);
    uint64_t now = timekeeper_now(own);
    request_id id = 0;
    if (!stack || !keeper->request)
        id = request_begin(keeper, name, start_ns && start_ns < now ? start_ns : now, now);
    if (id) keeper->request->address = stack;
    timekeeper_give_back(own);
    return id;
}

void requests_suspend(request_id request) {
    struct timekeeper *own = request ? TIMEKEEPER_TAKE(false) : NULL;
    if (!own) return;
    request_suspend(&own->keeper, request, timekeeper_now(own));
    timekeeper_give_back(own);
}

void requests_resume(request_id request) {
    struct timekeeper *own = request ? TIMEKEEPER_TAKE(false) : NULL;
    if (!own) return;
    request_resume(&own->keeper, request, timekeeper_now(own));
    timekeeper_give_back(own);
}

void requests_end(request_id request) {
    struct timekeeper *own = request ? TIMEKEEPER_TAKE(false) : NULL;
    if (!own) return;
    uint64_t now = timekeeper_now(own);
    request_end(&own->keeper, request, now, true);
    timekeeper_give_back(own);
    stream(now);
}

void requests_add_phase(request_id request, entry_id phase, uint64_t wall_ns, uint64_t cpu_ns) {
    struct timekeeper *own = request ? TIMEKEEPER_TAKE(false) : NULL;
    if (!own) return;
    request_add_phase(&own->keeper, request, phase, wall_ns, cpu_ns);
    timekeeper_give_back(own);
}

bool requests_read_clocks(request_id request, struct request_clocks *clocks) {
    struct timekeeper *own = request ? TIMEKEEPER_TAKE(false) : NULL;
    if (!own) return false;
    bool running = request == request_running(&own->keeper);
    if (running) {
        const struct timed_record *record = request_so_far(&own->keeper, timekeeper_now(own));
        *clocks = (struct request_clocks){record->wall_ns, record->cpu_ns};
    }
    timekeeper_give_back(own);
    return running;
}

enum connection_source requests_use_connection(uintptr_t connection, bool opened) {
    struct timekeeper *own = connection ? TIMEKEEPER_TAKE(false) : NULL;
    if (!own) return SOURCE_NONE;
    enum connection_source source = request_use_connection(&own->keeper, connection, opened);
    timekeeper_give_back(own);
    return source;
}

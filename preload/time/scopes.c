#include "preload/time/scopes.h"

#include "preload/time/chores.h"
#include "preload/time/meters.h"
#include "preload/time/quick.h"
#include "preload/time/slow.h"
#include "tagger/time/ring.h"

/* The longest that a streamed record waits for the trace, while others follow it. */
#define STREAM_WAIT_NS UINT64_C(250000000)

static const struct outcome no_outcome;

entry_id scopes_entry(enum entry_kind kind, const char *name, enum hostcall_class class) {
    return entries_intern(&timed_process.entries, kind, name, class, 0);
}

entry_id scopes_operation(enum hostcall_class class, enum operation operation) {
    static _Atomic entry_id entries[CLASS_COUNT][OPERATION_COUNT];
    return scopes_entry_once(&entries[class][operation], ENTRY_HOSTCALL, operation_names[operation],
                             class);
}

__attribute__((noinline)) static scope_token enter_slowly(entry_id entry, uintptr_t stack) {
    struct timed_thread *own = entry ? timed_thread_take(stack, true) : NULL;
    if (!own) return 0;
    if (UNLIKELY(own->stopwatch.top->floor <= stack)) timed_thread_drop_dead(own, stack);
    scope_token token = timed_thread_enter(own, entry, (struct scope_place){stack, true});
    timed_thread_give_back(own);
    return token;
}

scope_token scopes_enter(entry_id entry, uintptr_t stack) {
    return scopes_enter_quickly(entry, stack) ?: enter_slowly(entry, stack);
}

__attribute__((noinline)) static void leave_slowly(scope_token token,
                                                   const struct outcome *outcome) {
    struct timed_thread *own =
        token ? timed_thread_take((uintptr_t)__builtin_dwarf_cfa(), false) : NULL;
    if (!own) return;
    uint64_t now = own->ended_ns;
    bool stale = own->ended_token != token && !clock_read(&own->clock, &now);
    if (stale) now = clock_set(&own->clock);
    stopwatch_leave_scope(&own->stopwatch, token, now, outcome ? outcome : &no_outcome);
    /* Last, unlike in timed_thread_now, so that a point is no part of the scope. */
    if (stale) chores_do(CHORE_TICK);
    timed_thread_give_back(own);
}

void scopes_leave(scope_token token, const struct outcome *outcome) {
    if (outcome || !scopes_leave_quickly(token, false, 0)) leave_slowly(token, outcome);
}

void scopes_count(entry_id entry, uint64_t wall_ns, const struct outcome *outcome) {
    struct timed_thread *own = entry ? TIMED_THREAD_TAKE(true) : NULL;
    if (!own) return;
    struct stopwatch *stopwatch = &own->stopwatch;
    uint64_t now = timed_thread_now(own);
    struct open_scope *scope = stopwatch_open_scope(stopwatch, entry, (struct scope_place){0});
    if (scope) {
        stopwatch_start_scope(stopwatch, scope, elapsed(wall_ns, now));
        stopwatch_close_scope(stopwatch, now, outcome ? outcome : &no_outcome, wall_ns != 0);
    }
    timed_thread_give_back(own);
}

uint64_t scopes_now(void) {
    struct timed_thread *own = TIMED_THREAD_TAKE(true);
    if (!own) return 0;
    uint64_t now = timed_thread_now(own);
    timed_thread_give_back(own);
    return now;
}

/* After a record: empties the ring into the trace before it can fill. */
static void stream(uint64_t now) {
    static _Atomic uint64_t last_ns;
    if (LIKELY(!profiler.settings.stream)) return;
    const struct timing_record *timing = profiler.heap.ledger.view.timing;
    uint64_t waiting = elapsed(LOAD_RELAXED(timing->streamed), LOAD_RELAXED(timing->next_seq));
    if (2 * waiting < timing->ring_size && elapsed(LOAD_RELAXED(last_ns), now) < STREAM_WAIT_NS)
        return;
    STORE_RELAXED(last_ns, now);
    chores_do(CHORE_STREAM);
}

/* After a record has begun to run. From its first on, a thread's allocations are added up by site.
 */
static void watch_records(struct timed_thread *own) {
    slow_follow(own);
    self.worker->tally = &own->stopwatch.tally;
    atomic_signal_fence(memory_order_seq_cst);
    self.worker->detours |= DETOUR_TALLY;
}

void frames_end(void) {
    struct timed_thread *own = TIMED_THREAD_TAKE(true);
    if (!own) return;
    uint64_t now = timed_thread_now(own);
    stopwatch_end_frame(&own->stopwatch, now);
    watch_records(own);
    ring_warm(&profiler.heap.ledger.view, &own->stopwatch.forecast);
    timed_thread_give_back(own);
    stream(now);
}

void frames_add_phase(entry_id phase, uint64_t since_ns) {
    struct timed_thread *own = phase ? TIMED_THREAD_TAKE(false) : NULL;
    if (!own) return;
    struct recording *frame = &own->stopwatch.frame;
    uint64_t wall_ns = elapsed(larger(since_ns, frame->record.start_ns), timed_thread_now(own));
    if (entries_publish(&timed_process.entries, &profiler.heap.ledger, phase))
        recording_add_phase(frame, phase, wall_ns, 0, true);
    timed_thread_give_back(own);
}

void frames_begin_idling(void) {
    struct timed_thread *own = TIMED_THREAD_TAKE(false);
    if (!own) return;
    own->stopwatch.idle = true;
    timed_thread_give_back(own);
}

uint64_t frames_end_idling(void) {
    struct timed_thread *own = TIMED_THREAD_TAKE(false);
    if (!own) return 0;
    struct recording *frame = &own->stopwatch.frame;
    uint64_t now = timed_thread_now(own);
    own->stopwatch.idle = false;
    frame->detail.is_turn = true;
    frame->detail.idle_ns = elapsed(frame->record.start_ns, now);
    timed_thread_give_back(own);
    return now;
}

FLAT request_id requests_begin(entry_id name, uintptr_t stack, uint64_t start_ns) {
    struct timed_thread *own = TIMED_THREAD_TAKE(true);
    if (!own) return 0;
    struct stopwatch *stopwatch = &own->stopwatch;
    if (stack) timed_thread_drop_request(own, stack + 1);
    uint64_t now = timed_thread_now(own);
    request_id id = 0;
    if (!stack || !stopwatch->request)
        id = stopwatch_begin_request(stopwatch, name, start_ns && start_ns < now ? start_ns : now,
                                     now);
    if (id) stopwatch->request->address = stack;
    watch_records(own);
    timed_thread_give_back(own);
    return id;
}

request_id requests_arrive(entry_id name, bool row, uint64_t arrived_ns, uint64_t now) {
    struct timed_thread *own = TIMED_THREAD_TAKE(true);
    if (!own) return 0;
    struct stopwatch *stopwatch = &own->stopwatch;
    if (UNLIKELY(!now)) now = timed_thread_now(own);
    request_id id = stopwatch_begin_request(stopwatch, row ? name : 0, now, now);
    if (LIKELY(id)) {
        struct timed_record *record = &stopwatch->request->recording.record;
        record->start_ns = smaller(arrived_ns ?: now, now);
        record->counts_elapsed = true;
        if (UNLIKELY(!row)) stopwatch_name_request(stopwatch, name, false);
    }
    watch_records(own);
    timed_thread_give_back(own);
    return id;
}

__attribute__((noinline)) void requests_note_pipelined(request_id request) {
    struct timed_thread *own = request ? TIMED_THREAD_TAKE(false) : NULL;
    if (!own) return;
    if (request == stopwatch_running_request(&own->stopwatch))
        recording_note_pipelined(&own->stopwatch.request->recording);
    timed_thread_give_back(own);
}

void requests_name(request_id request, entry_id name, bool row) {
    struct timed_thread *own = request ? TIMED_THREAD_TAKE(false) : NULL;
    if (!own) return;
    if (request == stopwatch_running_request(&own->stopwatch))
        stopwatch_name_request(&own->stopwatch, name, row);
    timed_thread_give_back(own);
}

__attribute__((noinline)) bool requests_cancel(request_id request) {
    struct timed_thread *own = request ? TIMED_THREAD_TAKE(false) : NULL;
    if (!own) return false;
    bool open = time_accounts_cancel_request(&timed_process.accounts, request);
    timed_thread_give_back(own);
    return open;
}

void requests_suspend(request_id request) {
    struct timed_thread *own = request ? TIMED_THREAD_TAKE(false) : NULL;
    if (!own) return;
    stopwatch_suspend_request(&own->stopwatch, request, timed_thread_now(own));
    slow_follow(own);
    timed_thread_give_back(own);
}

bool requests_resume(request_id request) {
    struct timed_thread *own = request ? TIMED_THREAD_TAKE(false) : NULL;
    if (!own) return false;
    stopwatch_resume_request(&own->stopwatch, request, timed_thread_now(own));
    watch_records(own);
    bool running = request == stopwatch_running_request(&own->stopwatch);
    timed_thread_give_back(own);
    return running;
}

ALWAYS_INLINE void end_request(request_id request, bool answered) {
    struct timed_thread *own = request ? TIMED_THREAD_TAKE(false) : NULL;
    if (!own) return;
    uint64_t now = timed_thread_now(own);
    if (answered)
        stopwatch_answer_request(&own->stopwatch, request, now);
    else
        stopwatch_end_request(&own->stopwatch, request, now, true);
    slow_follow(own);
    ring_warm(&profiler.heap.ledger.view, &own->stopwatch.forecast);
    timed_thread_give_back(own);
    stream(now);
}

FLAT void requests_end(request_id request) {
    end_request(request, false);
}

void requests_answer(request_id request) {
    end_request(request, true);
}

void requests_note_pause(enum pause_kind kind, uintptr_t stack) {
    struct timed_thread *own = TIMED_THREAD_TAKE(false);
    if (!own) return;
    aftermath_pause(&own->stopwatch, kind, stack);
    timed_thread_give_back(own);
}

void requests_note_buffer(const void *bytes) {
    struct timed_thread *own = TIMED_THREAD_TAKE(false);
    if (!own) return;
    aftermath_note_buffer(&own->stopwatch, (uintptr_t)bytes);
    timed_thread_give_back(own);
}

void requests_note_poll(bool over) {
    struct timed_thread *own = TIMED_THREAD_TAKE(false);
    if (!own) return;
    (over ? turns_end_poll : turns_begin_poll)(&own->stopwatch.turns, timed_thread_now(own));
    timed_thread_give_back(own);
}

void requests_add_phase(request_id request, entry_id phase, uint64_t wall_ns, uint64_t cpu_ns) {
    struct timed_thread *own = request ? TIMED_THREAD_TAKE(false) : NULL;
    if (!own) return;
    stopwatch_add_phase(&own->stopwatch, request, phase, wall_ns, cpu_ns);
    timed_thread_give_back(own);
}

bool requests_read_clocks(request_id request, struct request_clocks *clocks) {
    struct timed_thread *own = request ? TIMED_THREAD_TAKE(false) : NULL;
    if (!own) return false;
    bool running = request == stopwatch_running_request(&own->stopwatch);
    if (running) {
        const struct timed_record *record =
            stopwatch_request_so_far(&own->stopwatch, timed_thread_now(own));
        *clocks = (struct request_clocks){record->wall_ns, record->cpu_ns};
    }
    timed_thread_give_back(own);
    return running;
}

enum connection_source requests_use_connection(uintptr_t connection, bool opened) {
    struct timed_thread *own = connection ? TIMED_THREAD_TAKE(false) : NULL;
    if (!own) return SOURCE_NONE;
    enum connection_source source = stopwatch_use_connection(&own->stopwatch, connection, opened);
    timed_thread_give_back(own);
    return source;
}

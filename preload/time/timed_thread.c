#include "preload/time/timed_thread.h"

#include "preload/output/snapshots.h"
#include "preload/state/cold.h"
#include "preload/state/signal_stack.h"
#include "preload/time/chores.h"
#include "preload/time/meters.h"
#include "preload/time/quick.h"
#include "preload/time/slow.h"
#include "tagger/base/os.h"
#include "tagger/base/text.h"
#include "tagger/time/names.h"

#include <time.h>

struct timed_process timed_process = {.entries = ENTRIES_EMPTY};

/* Guarded by the cold stack's lock. */
static struct {
    struct region memory;
    size_t count;
    struct timed_thread *free;
    bool open;
    uint32_t forks; /* the profiler's, when the accounts were opened */
} pool = {.memory.capacity = 2 * (size_t)THREADS_MAX * sizeof(struct timed_thread)};

uint64_t timed_thread_set_clock(struct timed_thread *own) {
    if (own->busy) chores_do(CHORE_TICK);
    return clock_set(&own->clock);
}

void timed_process_start_main_thread(void) {
    /* A counter counts only from when it is opened. */
    struct timed_thread *own = profiler.settings.cost ? TIMED_THREAD_TAKE(false) : NULL;
    if (own) timed_thread_give_back(own);
}

void timed_process_confine(bool without_ticks) {
    if (!timed_process.on) return;
    slow_stop("the program has confined itself");
    if (!without_ticks) {
        clocks_before_confinement();
        return;
    }
    timed_process.on = false;
    if (LOAD_ACQUIRE(fork_page.generation))
        profiler_limit(LIMIT_CLOCK_FORBIDDEN, NULL,
                       "the program gave up the processor's clock, and nothing later was timed");
}

/* Measures what a scope costs, as the fastest of several short runs. They are counted under a
 * label, which no report shows. */
static void measure_hook(struct timed_thread *own) {
    enum { RUNS = 8, SCOPES = 8 };
    uint16_t entry = entries_intern(&timed_process.entries, ENTRY_LABEL, "(hook)", CLASS_NONE, 0);
    uint64_t least = UINT32_MAX;
    for (unsigned run = 0; entry && run < RUNS; run++) {
        uint64_t start = timed_thread_now(own);
        for (unsigned i = 0; i < SCOPES; i++) {
            const struct scope_place nowhere = {0};
            uint64_t token = timed_thread_enter_quickly(own, entry, false, 0, nowhere)
                                 ?: timed_thread_enter(own, entry, nowhere);
            if (!timed_thread_leave_quickly(own, own->stopwatch.top, token, false, 0))
                stopwatch_leave_scope(&own->stopwatch, token, timed_thread_now(own),
                                      &(struct outcome){0});
        }
        least = smaller(least, elapsed(start, timed_thread_now(own)) / SCOPES);
    }
    if (entry) STORE_RELAXED(profiler.heap.ledger.view.timing->hook_ns, (uint32_t)least);
}

/* The kernel doesn't say when a thread began, so its CPU time is taken for its age. */
static uint64_t thread_start_ns(struct timed_thread *own, long tid) {
    uint64_t process_start = (uint64_t)profiler.identity.start_monotonic_us * 1000;
    if (tid == fork_page.pid && process_start) return process_start;
    return larger(process_start,
                  elapsed(clock_of_kernel(CLOCK_THREAD_CPUTIME_ID), timed_thread_now(own)));
}

static struct timed_thread *take_from_pool(void) {
    struct timed_thread *own = pool.free;
    if (own)
        pool.free = own->next_free;
    else if (region_reach(&pool.memory, (pool.count + 1) * sizeof *own))
        own = (struct timed_thread *)pool.memory.start + pool.count++;
    return own;
}

static void put_in_pool(struct timed_thread *own) {
    own->next_free = pool.free;
    pool.free = own;
}

static void equip(void *argument) {
    struct worker *worker = argument;
    bool first = !pool.open || pool.forks != profiler.forks;
    if (first) pool.free = NULL; /* those are a parent's */
    struct timed_thread *own = take_from_pool();
    if (!own) return;
    struct time_options options = meters_open(own, first);
    if (first) {
        pool.open = time_accounts_open(&timed_process.accounts, &profiler.heap,
                                       &timed_process.entries, &options);
        pool.forks = profiler.forks;
    }
    if (!pool.open) {
        meters_close(own);
        timed_process.on = false;
        profiler_limit(LIMIT_UNTIMED, NULL,
                       "the ledger had no room for timings, so there are none");
        return;
    }
    long tid = OS_CALL(SYS_gettid);
    own->busy = 0;
    own->slow_round = 0;
    own->slow_was_blocked = false;
    own->forks = profiler.forks;
    own->stopwatch.tid = tid > 0 ? (uint32_t)tid : 0;
    clock_begin(&own->clock);
    uint64_t start_ns = thread_start_ns(own, tid);
    if (first) {
        stopwatch_begin(&own->stopwatch, &timed_process.accounts, &worker->account,
                        &self.context.scope, 0);
        measure_hook(own);
    }
    stopwatch_begin(&own->stopwatch, &timed_process.accounts, &worker->account, &self.context.scope,
                    start_ns);
    worker->timed_thread = own;
}

struct timed_thread *timed_thread_take_slowly(uintptr_t stack, bool adopt) {
    if (lock_any_held() || (gate_is_shut() && !worker_reopen_gate(stack))) return NULL;
    if (adopt && profiler.state == PROFILER_UNSTARTED) profiler_ready();
    if (!timed_process.on || (!adopt && !LOAD_ACQUIRE(fork_page.generation)) || !is_programs_call())
        return NULL;
    struct worker *worker = worker_enter(WRAPPER_FRAME());
    if (!worker) return NULL;
    if (worker->generation && !worker->timed_thread) {
        signal_stack_note(NULL);
        cold_run(&cold_stack, equip, worker);
    }
    struct timed_thread *own = worker->generation ? worker->timed_thread : NULL;
    worker_leave(worker);
    /* A call that is still running lies above those of a handler that has interrupted it. */
    if (!own || (own->busy && (stack < own->busy || signal_stack_in_use(false)))) return NULL;
    if (own->busy) {
        stopwatch_forget_routes(&own->stopwatch);
        worker_note_jump();
    }
    own->busy = stack;
    atomic_signal_fence(memory_order_seq_cst);
    return own;
}

uint64_t timed_thread_enter(struct timed_thread *own, scope_name name, struct scope_place place) {
    struct open_scope *scope = stopwatch_open_scope(&own->stopwatch, name, place);
    if (!scope) return 0;
    uint64_t token = stopwatch_start_scope(&own->stopwatch, scope, timed_thread_now(own));
    /* Reading the other clocks is no part of a hostcall. */
    if (scope->route.metered && scope->route.class) scope->start_ns = timed_thread_now(own);
    return token;
}

struct pause {
    uint64_t wall_ns, cpu_ns;
};

static struct pause read_pause(void) {
    struct timed_thread *own = timed_thread_of_self() ? TIMED_THREAD_TAKE(false) : NULL;
    struct pause pause = {0};
    if (!own) return pause;
    if (own->stopwatch.top->route.class) {
        pause.wall_ns = timed_thread_now(own);
        pause.cpu_ns = profiler.settings.hostcall_cpu ? meters_cpu_ns(&own->stopwatch, true) : 0;
    }
    timed_thread_give_back(own);
    return pause;
}

static void skip_pause(struct pause since) {
    struct pause now = since.wall_ns ? read_pause() : since;
    struct timed_thread *own = now.wall_ns ? TIMED_THREAD_TAKE(false) : NULL;
    if (!own) return;
    stopwatch_skip(&own->stopwatch, elapsed(since.wall_ns, now.wall_ns),
                   elapsed(since.cpu_ns, now.cpu_ns));
    timed_thread_give_back(own);
}

void timed_thread_take_snapshot(const char *reason, const char *label, bool outside_allocator) {
    struct pause since = read_pause();
    snapshots_take(reason, label, outside_allocator);
    skip_pause(since);
}

void timed_thread_drop_dead(struct timed_thread *own, uintptr_t stack) {
    struct stopwatch *stopwatch = &own->stopwatch;
    if (signal_stack_in_use(false)) return;
    while (stopwatch->top > stopwatch->scopes && stopwatch->top->floor <= stack)
        stopwatch_abandon(stopwatch);
}

void timed_thread_drop_request(struct timed_thread *own, uintptr_t stack) {
    struct stopwatch *stopwatch = &own->stopwatch;
    if (!stopwatch->request || !stopwatch->request->address || stopwatch->request->address >= stack)
        return;
    stopwatch_end_request(stopwatch, stopwatch_running_request(stopwatch), timed_thread_now(own),
                          false);
    profiler_limit(LIMIT_REQUEST_ABANDONED, NULL,
                   "some requests never returned (longjmp, an exception or a thread's end), and "
                   "have no record");
}

static void end_thread(void) {
    struct timed_thread *own = TIMED_THREAD_TAKE(false);
    if (!own) return;
    struct stopwatch *stopwatch = &own->stopwatch;
    while (stopwatch->top > stopwatch->scopes) stopwatch_abandon(stopwatch);
    timed_thread_drop_request(own, UINTPTR_MAX);
    stopwatch_suspend_request(stopwatch, stopwatch_running_request(stopwatch),
                              timed_thread_now(own));
    meters_close(own);
    slow_end_thread(own);
    timed_thread_give_back(own);
}

/* Reads other threads' open scopes with no lock. Any value found there is the id of some entry. */
static void note_open_scopes(void) {
    for (size_t i = 0; i < pool.count; i++) {
        const struct timed_thread *own = (struct timed_thread *)pool.memory.start + i;
        const struct open_scope *top = own->forks == profiler.forks ? own->stopwatch.top : NULL;
        for (const struct open_scope *scope = own->stopwatch.scopes + 1; top && scope <= top;
             scope++)
            if (scope->route.entry && class_has(scope->route.class, TRAIT_CHOSEN))
                profiler_limit(LIMIT_SCOPES_OPEN,
                               entries_at(&timed_process.entries, scope->route.entry)->name,
                               "some scopes were still open at exit, and are not counted or timed");
    }
}

/* `heaptag check` reads the number from the start of the text. */
static void note_open_requests(void) {
    uint32_t open = view_open_requests(&profiler.heap.ledger.view);
    if (!open) return;
    char buffer[80];
    struct text text = TEXT_IN(buffer);
    text_number(&text, open);
    text_add(&text, open == 1 ? " request was still open at exit, and has no record"
                              : " requests were still open at exit, and have no record");
    profiler_limit(LIMIT_REQUESTS_OPEN, NULL, buffer);
}

void timed_process_end_process(void) {
    if (!pool.open || pool.forks != profiler.forks || gate_is_shut() || lock_any_held()) return;
    note_open_scopes();
    note_open_requests();
    struct timed_thread *own = timed_thread_of_self() ? TIMED_THREAD_TAKE(false) : NULL;
    if (!own) return;
    aftermath_end_process(&own->stopwatch);
    timed_thread_give_back(own);
}

static void release_thread(struct worker *worker) {
    struct timed_thread *own = worker->timed_thread;
    uint16_t unused; /* the thread's own has gone with it */
    own->stopwatch.heap_node = &unused;
    while (own->stopwatch.top > own->stopwatch.scopes) stopwatch_abandon(&own->stopwatch);
    own->stopwatch.heap_node = NULL;
    stopwatch_orphan_request(&own->stopwatch);
    meters_close(own);
    worker->timed_thread = NULL;
    put_in_pool(own);
}

void timed_process_close(void) {
    for (size_t i = 0; i < pool.count; i++)
        meters_close((struct timed_thread *)pool.memory.start + i);
}

void timed_process_open(void) {
    clocks_open(profiler.settings.cost == SETTING_COST_INSTRUCTIONS);
    timed_process.hostcalls = profiler.settings.hostcalls;
    workers_tell_endings((struct thread_endings){end_thread, release_thread});
    timed_process.on = true;
}

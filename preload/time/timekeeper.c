#include "preload/time/timekeeper.h"

#include "preload/core/cold.h"
#include "preload/memory/timeline.h"
#include "preload/time/meters.h"
#include "preload/time/quick.h"
#include "preload/time/signal_stack.h"
#include "tagger/base/os.h"

#include <time.h>

struct timekeeping timekeeping = {.entries = ENTRIES_EMPTY};

/* Guarded by the cold stack's lock. */
static struct {
    struct region memory;
    size_t count;
    struct timekeeper *free;
    bool open;
    uint32_t forks; /* the profiler's, when the times were opened */
} pool = {.memory.capacity = 2 * (size_t)THREADS_MAX * sizeof(struct timekeeper)};

uint64_t timekeeper_set_clock(struct timekeeper *own) {
    if (own->busy) timeline_tick();
    return clock_set(&own->clock);
}

void timekeeping_open(void) {
    clocks_open(profiler.settings.cost == SETTING_COST_INSTRUCTIONS);
    timekeeping.hostcalls = profiler.settings.hostcalls;
    timekeeping.on = true;
}

void timekeeping_start_main_thread(void) {
    /* A counter counts only from when it is opened. */
    struct timekeeper *own = profiler.settings.cost ? TIMEKEEPER_TAKE(false) : NULL;
    if (own) timekeeper_give_back(own);
}

void timekeeping_confine(bool without_ticks) {
    if (!timekeeping.on) return;
    if (!without_ticks) {
        clocks_before_confinement();
        return;
    }
    timekeeping.on = false;
    if (LOAD_ACQUIRE(fork_page.generation))
        profiler_limit("clock_forbidden", NULL,
                       "the program gave up the processor's clock, and nothing later was timed");
}

/* The least of some short runs, each of scopes that leave no mark but in a label's cell. */
static void measure_hook(struct timekeeper *own) {
    enum { RUNS = 8, SCOPES = 8 };
    uint16_t entry = entries_intern(&timekeeping.entries, ENTRY_LABEL, "(hook)", CLASS_NONE, 0);
    uint64_t least = UINT32_MAX;
    for (unsigned run = 0; entry && run < RUNS; run++) {
        uint64_t start = timekeeper_now(own);
        for (unsigned i = 0; i < SCOPES; i++) {
            const struct scope_place nowhere = {0};
            uint64_t token = timekeeper_enter_quickly(own, entry, false, 0, nowhere)
                                 ?: timekeeper_enter(own, entry, nowhere);
            if (!timekeeper_leave_quickly(own, token, false, 0))
                scope_leave(&own->keeper, token, timekeeper_now(own), &(struct outcome){0});
        }
        least = smaller(least, elapsed(start, timekeeper_now(own)) / SCOPES);
    }
    if (entry) STORE_RELAXED(profiler.heap.ledger.view.timing->hook_ns, (uint32_t)least);
}

/* Nothing tells when a thread began, but it has existed for at least as long as it has run. */
static uint64_t thread_start_ns(struct timekeeper *own, long tid) {
    uint64_t process_start = (uint64_t)profiler.identity.start_monotonic_us * 1000;
    if (tid == fork_page.pid && process_start) return process_start;
    return larger(process_start,
                  elapsed(clock_of_kernel(CLOCK_THREAD_CPUTIME_ID), timekeeper_now(own)));
}

static struct timekeeper *take_from_pool(void) {
    struct timekeeper *own = pool.free;
    if (own)
        pool.free = own->next_free;
    else if (region_reach(&pool.memory, (pool.count + 1) * sizeof *own))
        own = (struct timekeeper *)pool.memory.start + pool.count++;
    return own;
}

static void put_in_pool(struct timekeeper *own) {
    own->next_free = pool.free;
    pool.free = own;
}

static void equip(void *argument) {
    struct worker *worker = argument;
    bool first = !pool.open || pool.forks != profiler.forks;
    if (first) pool.free = NULL; /* those are a parent's */
    struct timekeeper *own = take_from_pool();
    if (!own) return;
    struct time_options options = meters_open(own, first);
    if (first) {
        pool.open = times_open(&timekeeping.times, &profiler.heap, &timekeeping.entries, &options);
        pool.forks = profiler.forks;
    }
    if (!pool.open) {
        meters_close(own);
        timekeeping.on = false;
        profiler_limit("untimed", NULL, "the ledger had no room for timings, so there are none");
        return;
    }
    long tid = OS_CALL(SYS_gettid);
    own->busy = 0;
    own->forks = profiler.forks;
    own->keeper.tid = tid > 0 ? (uint32_t)tid : 0;
    clock_begin(&own->clock);
    uint64_t start_ns = thread_start_ns(own, tid);
    if (first) {
        keeper_begin(&own->keeper, &timekeeping.times, &worker->account, &self.context.scope, 0);
        measure_hook(own);
    }
    keeper_begin(&own->keeper, &timekeeping.times, &worker->account, &self.context.scope, start_ns);
    worker->timekeeper = own;
}

bool timekeeping_is_programs_call(void) {
    if (self.shared) return false;
    return gate_is_open() || (!gate_is_shut() && profiler.state == PROFILER_ON &&
                              (os_confinement() != CONFINED_NOT || profiler_in_own_process()));
}

struct timekeeper *timekeeper_take_slowly(uintptr_t stack, bool adopt) {
    if (lock_any_held() || (gate_is_shut() && !gate_reopen(stack))) return NULL;
    if (adopt && profiler.state == PROFILER_UNSTARTED) profiler_ready();
    if (!timekeeping.on || (!adopt && !LOAD_ACQUIRE(fork_page.generation)) ||
        !timekeeping_is_programs_call())
        return NULL;
    struct worker *worker = gate_enter(WRAPPER_FRAME());
    if (!worker) return NULL;
    if (worker->generation && !worker->timekeeper) cold_run(&cold_stack, equip, worker);
    struct timekeeper *own = worker->generation ? worker->timekeeper : NULL;
    gate_leave(worker);
    /* A call that is still running lies above those of a handler that has interrupted it. */
    if (!own || (own->busy && (stack < own->busy || signal_stack_in_use()))) return NULL;
    if (own->busy) {
        keeper_forget_routes(&own->keeper);
        gate_note_jump();
    }
    own->busy = stack;
    atomic_signal_fence(memory_order_seq_cst);
    return own;
}

uint64_t timekeeper_enter(struct timekeeper *own, scope_name name, struct scope_place place) {
    struct open_scope *scope = scope_open(&own->keeper, name, place);
    if (!scope) return 0;
    uint64_t token = scope_start(&own->keeper, scope, timekeeper_now(own));
    /* Reading the other clocks is no part of a hostcall. */
    if (scope->route.metered && scope->route.class) scope->start_ns = timekeeper_now(own);
    return token;
}

struct pause timekeeping_pause(void) {
    struct timekeeper *own = timekeeper_of_self() ? TIMEKEEPER_TAKE(false) : NULL;
    struct pause pause = {0};
    if (!own) return pause;
    if (own->keeper.top->route.class) {
        pause.wall_ns = timekeeper_now(own);
        pause.cpu_ns = profiler.settings.hostcall_cpu ? meters_cpu_ns(&own->keeper, true) : 0;
    }
    timekeeper_give_back(own);
    return pause;
}

void timekeeping_resume(struct pause since) {
    struct pause now = since.wall_ns ? timekeeping_pause() : since;
    struct timekeeper *own = now.wall_ns ? TIMEKEEPER_TAKE(false) : NULL;
    if (!own) return;
    scope_skip(&own->keeper, elapsed(since.wall_ns, now.wall_ns),
               elapsed(since.cpu_ns, now.cpu_ns));
    timekeeper_give_back(own);
}

void timekeeper_drop_dead(struct timekeeper *own, uintptr_t stack) {
    struct keeper *keeper = &own->keeper;
    if (signal_stack_in_use()) return;
    while (keeper->top > keeper->scopes && keeper->top->floor <= stack) keeper_abandon(keeper);
}

void timekeeper_drop_request(struct timekeeper *own, uintptr_t stack) {
    struct keeper *keeper = &own->keeper;
    if (!keeper->request || !keeper->request->address || keeper->request->address >= stack) return;
    request_end(keeper, request_running(keeper), timekeeper_now(own), false);
    profiler_limit("request_abandoned", NULL,
                   "some requests never returned (longjmp, an exception or a thread's end), and "
                   "have no record");
}

void timekeeping_end_thread(void) {
    struct timekeeper *own = timekeeper_of_self() ? TIMEKEEPER_TAKE(false) : NULL;
    if (!own) return;
    struct keeper *keeper = &own->keeper;
    while (keeper->top > keeper->scopes) keeper_abandon(keeper);
    timekeeper_drop_request(own, UINTPTR_MAX);
    request_suspend(keeper, request_running(keeper), timekeeper_now(own));
    meters_close(own);
    timekeeper_give_back(own);
}

/* Other threads may be running, but whatever they leave in a scope is the id of some entry. */
static const char *name_of_open_scope(void) {
    for (size_t i = 0; i < pool.count; i++) {
        const struct timekeeper *own = (struct timekeeper *)pool.memory.start + i;
        const struct open_scope *top = own->forks == profiler.forks ? own->keeper.top : NULL;
        for (const struct open_scope *scope = own->keeper.scopes + 1; top && scope <= top; scope++)
            if (scope->route.entry && class_has(scope->route.class, TRAIT_CHOSEN))
                return entries_at(&timekeeping.entries, scope->route.entry)->name;
    }
    return NULL;
}

void timekeeping_end_process(void) {
    if (!pool.open || pool.forks != profiler.forks || gate_is_shut() || lock_any_held()) return;
    const char *name = name_of_open_scope();
    if (name)
        profiler_limit("scopes_open", name,
                       "some scopes were still open at exit, and are not counted or timed");
    if (requests_any_open(&timekeeping.times))
        profiler_limit("requests_open", NULL,
                       "some requests were still open at exit, and have no record");
}

void timekeeping_release(struct worker *worker) {
    struct timekeeper *own = worker->timekeeper;
    if (!own) return;
    uint16_t unused; /* the thread's own has gone with it */
    own->keeper.heap_node = &unused;
    while (own->keeper.top > own->keeper.scopes) keeper_abandon(&own->keeper);
    own->keeper.heap_node = NULL;
    request_orphan(&own->keeper);
    meters_close(own);
    worker->timekeeper = NULL;
    put_in_pool(own);
}

#include "preload/output/timeline.h"

#include "preload/loader/dynamic.h"
#include "preload/output/resident.h"
#include "preload/output/schedule.h"
#include "preload/state/cold.h"
#include "preload/state/profiler.h"
#include "tagger/base/os.h"
#include "tagger/memory/recorder.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <time.h>

enum {
    /* Points and surveys together take at most 0.3% of the time, and leaps another 1%. */
    POINT_SHARE = 500,
    SURVEY_SHARE = 1000,
    LEAP_SHARE = 100,
    /* What a step is taken to cost where the clock of CPU time is forbidden. */
    ASSUMED_STEP_US = 50,
    ASSUMED_CELLS_PER_US = 32,
    /* A leap is a change of the heap and mappings by this much, and by a quarter of what they were.
     */
    LEAP_BYTES_LEAST = 4 << 20,
};

#define NEVER INT64_MAX

/* On the monotonic clock. A thread claims a step by making it NEVER. */
static _Atomic int64_t due_us = NEVER;
/* A leap since the last point brings the next one forward, but not to before this. */
static _Atomic int64_t affordable_us;
static _Atomic int64_t bytes_at_point;
static int (*kernel_clock)(clockid_t clock, struct timespec *now);
static struct pace point_pace, survey_pace, leap_pace;
static bool recording, scheduled;
static struct recorder recorder;

/* The coarse clock is a read of memory that the kernel shares, with no instruction that a sandbox
 * could forbid. It is called directly, since the program may have a clock_gettime of its own. */
int64_t timeline_coarse_us(void) {
    if (UNLIKELY(!kernel_clock)) return profiler_clock_us(CLOCK_MONOTONIC_COARSE);
    struct timespec now;
    kernel_clock(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static int64_t cost_since(int64_t cpu_us) {
    if (cpu_us) return profiler_clock_us(CLOCK_THREAD_CPUTIME_ID) - cpu_us;
    uint32_t cells = view_count(&profiler.heap.ledger.view, SECTION_CELLS);
    return ASSUMED_STEP_US +
           (cells < RECORDER_SLICE_CELLS ? cells : RECORDER_SLICE_CELLS) / ASSUMED_CELLS_PER_US;
}

static void keep_survey(int64_t now_us) {
    int64_t cpu_us = profiler_clock_us(CLOCK_THREAD_CPUTIME_ID);
    struct resident resident = resident_survey();
    if (resident.rss_bytes)
        recorder_keep_survey(&recorder, now_us - profiler.identity.start_monotonic_us, &resident);
    pace_charge(&survey_pace, now_us, cost_since(cpu_us));
}

static int64_t bytes_now(void) {
    const struct ledger_view *view = &profiler.heap.ledger.view;
    return LOAD_RELAXED(profiler.heap.published) +
           (view_count(view, SECTION_MAPPINGS) ? LOAD_RELAXED(view->mappings->live_bytes) : 0);
}

static bool has_leapt(void) {
    int64_t before = LOAD_RELAXED(bytes_at_point);
    int64_t change = llabs(bytes_now() - before);
    return change >= LEAP_BYTES_LEAST && change >= before / 4;
}

static void step(void *unused __attribute__((unused))) {
    bool leapt = has_leapt();
    STORE_RELAXED(bytes_at_point, bytes_now());
    int64_t cpu_us = profiler_clock_us(CLOCK_THREAD_CPUTIME_ID);
    int64_t now_us = profiler_clock_us(CLOCK_MONOTONIC) ?: timeline_coarse_us();
    if (!recording) recorder_open(&recorder, &profiler.heap);
    recording = true;
    bool measurable = profiler_in_own_process();
    struct point_rss rss = measurable ? resident_now() : (struct point_rss){0};
    bool recorded = recorder_step(&recorder, now_us - profiler.identity.start_monotonic_us, rss);
    pace_charge(leapt ? &leap_pace : &point_pace, now_us, cost_since(cpu_us));
    int64_t paid_us = point_pace.paid_until_us;
    if (recorded && measurable && now_us >= survey_pace.paid_until_us) keep_survey(now_us);
    /* RSS follows a leap only once the pages are touched or given back, so another point is due. */
    int64_t wanted_us =
        recorder.next_cell || leapt ? now_us : now_us + profiler.settings.interval_us;
    STORE_RELAXED(affordable_us, leap_pace.paid_until_us);
    STORE_RELEASE(due_us, wanted_us > paid_us ? wanted_us : paid_us);
}

static bool is_due(int64_t due, int64_t now_us) {
    return now_us >= due || (has_leapt() && now_us >= LOAD_RELAXED(affordable_us));
}

void timeline_tick(void) {
    int64_t due = LOAD_RELAXED(due_us);
    if ((due == NEVER && !scheduled) || os_confinement() == CONFINED_WHOLLY ||
        !LOAD_ACQUIRE(fork_page.generation))
        return;
    int64_t now_us = timeline_coarse_us();
    if (UNLIKELY(scheduled)) schedule_tick(now_us);
    if (due == NEVER || LIKELY(!is_due(due, now_us)) || lock_any_held()) return;
    if (atomic_compare_exchange_strong(&due_us, &due, NEVER)) cold_run(&snapshot_stack, step, NULL);
}

void timeline_open(void) {
    int64_t start_us = profiler.identity.start_monotonic_us;
    bool wanted = profiler.settings.interval_us && start_us;
    if (!kernel_clock) {
        struct link_map *kernel = dynamic_module_at((void *)getauxval(AT_SYSINFO_EHDR));
        if (kernel) kernel_clock = dynamic_address(kernel, "__vdso_clock_gettime");
    }
    recording = false;
    affordable_us = bytes_at_point = 0;
    point_pace = (struct pace){.share = POINT_SHARE};
    leap_pace = (struct pace){.share = LEAP_SHARE};
    survey_pace = (struct pace){.share = SURVEY_SHARE};
    scheduled = schedule_open();
    profiler.heap.tick = wanted || scheduled ? timeline_tick : NULL;
    STORE_RELEASE(due_us, wanted ? start_us + profiler.settings.interval_us : NEVER);
}

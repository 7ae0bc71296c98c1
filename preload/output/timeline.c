#include "preload/output/timeline.h"

#include "preload/loader/dynamic.h"
#include "preload/output/resident.h"
#include "preload/state/cold.h"
#include "preload/state/profiler.h"
#include "tagger/base/os.h"
#include "tagger/memory/recorder.h"

#include <sys/auxv.h>
#include <time.h>

enum {
    /* Points and surveys together take at most 0.3% of the time. */
    POINT_SHARE = 500,
    SURVEY_SHARE = 1000,
    /* What a step is taken to cost where the clock of CPU time is forbidden. */
    ASSUMED_STEP_US = 50,
    ASSUMED_CELLS_PER_US = 32,
};

#define NEVER INT64_MAX

/* On the monotonic clock. A thread claims a step by making it NEVER. */
static _Atomic int64_t due_us = NEVER;
static int (*kernel_clock)(clockid_t clock, struct timespec *now);
static struct pace point_pace, survey_pace;
static bool recording;
static struct recorder recorder;

/* The coarse clock is a read of memory that the kernel shares, with no instruction that a sandbox
 * could forbid. It is called directly, since the program may have a clock_gettime of its own. */
static int64_t coarse_us(void) {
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

static void step(void *unused __attribute__((unused))) {
    int64_t cpu_us = profiler_clock_us(CLOCK_THREAD_CPUTIME_ID);
    int64_t now_us = profiler_clock_us(CLOCK_MONOTONIC) ?: coarse_us();
    if (!recording) recorder_open(&recorder, &profiler.heap);
    recording = true;
    bool measurable = profiler_in_own_process();
    bool recorded = recorder_step(&recorder, now_us - profiler.identity.start_monotonic_us,
                                  measurable ? resident_bytes() : 0);
    int64_t paid_us = pace_charge(&point_pace, now_us, cost_since(cpu_us));
    if (recorded && measurable && now_us >= survey_pace.paid_until_us) keep_survey(now_us);
    int64_t wanted_us = recorder.next_cell ? now_us : now_us + profiler.settings.interval_us;
    STORE_RELEASE(due_us, wanted_us > paid_us ? wanted_us : paid_us);
}

void timeline_tick(void) {
    int64_t due = LOAD_RELAXED(due_us);
    if (due == NEVER || os_confinement() == CONFINED_WHOLLY || LIKELY(coarse_us() < due)) return;
    if (lock_any_held() || !LOAD_ACQUIRE(fork_page.generation)) return;
    if (atomic_compare_exchange_strong(&due_us, &due, NEVER)) cold_run(&snapshot_stack, step, NULL);
}

void timeline_open(void) {
    int64_t start_us = profiler.identity.start_monotonic_us;
    bool wanted = profiler.settings.interval_us && start_us;
    if (wanted && !kernel_clock) {
        struct link_map *kernel = dynamic_module_at((void *)getauxval(AT_SYSINFO_EHDR));
        if (kernel) kernel_clock = dynamic_address(kernel, "__vdso_clock_gettime");
    }
    recording = false;
    point_pace = (struct pace){.share = POINT_SHARE};
    survey_pace = (struct pace){.share = SURVEY_SHARE};
    profiler.heap.tick = wanted ? timeline_tick : NULL;
    STORE_RELEASE(due_us, wanted ? start_us + profiler.settings.interval_us : NEVER);
}

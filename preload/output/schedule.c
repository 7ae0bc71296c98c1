#include "preload/output/schedule.h"

#include "preload/output/resident.h"
#include "preload/output/snapshots.h"
#include "preload/state/cold.h"
#include "preload/state/profiler.h"
#include "tagger/base/date.h"
#include "tagger/base/os.h"

#include <time.h>

/* However short the period, timed snapshots take at most one part in TIME_PARTS of the time. */
enum { RSS_GAP_US = 10000, TIME_PARTS = 20 };

#define NEVER INT64_MAX

/* On the monotonic clock. A thread claims the work, and the variables below, by making it NEVER. */
static _Atomic int64_t due_us = NEVER;
static int64_t timer_due_us;
/* A forked child goes on from its parent's, since it starts with its parent's RSS. */
static int64_t rss_due_bytes;

/* Periods are counted from 1970, so that all processes have the same ones. */
static void set_timer(int64_t least_us) {
    int64_t period_us = profiler.settings.snapshot_every_us;
    int64_t unix_us = profiler_clock_us(CLOCK_REALTIME) + least_us;
    timer_due_us = profiler_clock_us(CLOCK_MONOTONIC) + least_us + period_us - unix_us % period_us;
}

static void take_timed(void) {
    int64_t period_us = profiler.settings.snapshot_every_us;
    int64_t cpu_us = profiler_clock_us(CLOCK_THREAD_CPUTIME_ID);
    int64_t unix_us = profiler_clock_us(CLOCK_REALTIME);
    char label[32];
    struct text text = TEXT_IN(label);
    text_date(&text, unix_us - unix_us % period_us, period_us % 1000000);
    snapshots_take_unasked("timer", label);
    set_timer((TIME_PARTS - 1) * (profiler_clock_us(CLOCK_THREAD_CPUTIME_ID) - cpu_us));
}

static void watch_rss(void) {
    int64_t rss_bytes = resident_bytes_now();
    if (!rss_bytes)
        profiler_limit(LIMIT_SNAPSHOTS_SKIPPED, "--snapshot-at", "RSS could not always be read");
    if (rss_bytes < rss_due_bytes) return;
    while (rss_due_bytes <= rss_bytes) rss_due_bytes *= 2;
    snapshots_take_unasked("rss", NULL);
}

static void set_due(int64_t now_us) {
    bool rss_first = rss_due_bytes && now_us + RSS_GAP_US < timer_due_us;
    STORE_RELEASE(due_us, rss_first ? now_us + RSS_GAP_US : timer_due_us);
}

static void step(void *coarse_us) {
    int64_t now_us = *(int64_t *)coarse_us;
    if (os_confinement() != CONFINED_NOT)
        return profiler_limit(LIMIT_SNAPSHOTS_SKIPPED, "seccomp",
                              "no snapshot is taken on a timer or at a size once a filter is in");
    /* A child of vfork runs in its parent's memory. */
    if (profiler_in_own_process()) {
        if (rss_due_bytes) watch_rss();
        if (now_us >= timer_due_us) take_timed();
    }
    set_due(now_us);
}

void schedule_tick(int64_t now_us) {
    int64_t due = LOAD_RELAXED(due_us);
    if (now_us >= due && !lock_any_held() && atomic_compare_exchange_strong(&due_us, &due, NEVER))
        cold_run(&snapshot_stack, step, &now_us);
}

bool schedule_open(void) {
    const struct settings *settings = &profiler.settings;
    if (!settings->snapshot_every_us && !settings->snapshot_at_bytes) return false;
    timer_due_us = NEVER;
    if (settings->snapshot_every_us) set_timer(0);
    if (!rss_due_bytes) rss_due_bytes = settings->snapshot_at_bytes;
    set_due(profiler.identity.start_monotonic_us - RSS_GAP_US);
    return true;
}

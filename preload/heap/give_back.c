#include "preload/heap/give_back.h"

#include "preload/output/timeline.h"
#include "preload/workers/worker.h"
#include "tagger/heap/sweep.h"

#include <time.h>

enum {
    /* A sweep is due when the heap has fallen by an eighth, and by this much. */
    FALL_BYTES_LEAST = 8 << 20,
    /* The fall may have gone on a little after the last sweep, so one more follows. */
    FOLLOW_UP_US = 1000000,
    WAIT_US_MAX = 10000,
    /* Sweeps take 0.5% of the time, and may be ahead of that by 1 ms for each 4 MB of the peak. */
    SWEEP_SHARE = 200,
    PEAK_BYTES_PER_US = 4096,
};

static _Atomic int64_t high_bytes; /* since the last sweep */
/* Few blocks keep many pages, so each halving of the heap is worth a sweep. */
static _Atomic bool sparse;
static _Atomic int64_t follow_up_us, paid_until_us;
static _Atomic bool claimed, stopped;
static struct lock lock;
static int64_t waited_us;

static bool await_puts(void) {
    int64_t start_us = profiler_clock_us(CLOCK_MONOTONIC);
    int64_t paused_us = 0;
    bool passed = !stopped && start_us && workers_await_gates(start_us + WAIT_US_MAX, &paused_us);
    waited_us += paused_us;
    return passed;
}

static void sweep(int64_t total, int64_t now_us) {
    int64_t cpu_us = profiler_clock_us(CLOCK_THREAD_CPUTIME_ID);
    waited_us = 0;
    struct sweep done = sweep_map(&profiler.heap.blocks, await_puts);
    int64_t cost_us = profiler_clock_us(CLOCK_THREAD_CPUTIME_ID) - cpu_us + waited_us;
    high_bytes = total;
    sparse = (int64_t)done.kept_bytes > total / 2 + FALL_BYTES_LEAST / 8;
    follow_up_us = done.given_bytes || done.unfinished ? now_us + FOLLOW_UP_US : 0;
    paid_until_us = (paid_until_us > now_us ? paid_until_us : now_us) + cost_us * SWEEP_SHARE;
}

static bool has_fallen(int64_t total) {
    int64_t high = LOAD_RELAXED(high_bytes), fall = high - total;
    if (fall <= 0) {
        STORE_RELAXED(high_bytes, total);
        return false;
    }
    return (fall >= FALL_BYTES_LEAST && fall >= high / 8) ||
           (fall >= high / 2 && LOAD_RELAXED(sparse));
}

void give_back_if_fallen(int64_t total) {
    bool fallen = has_fallen(total);
    int64_t due_us = LOAD_RELAXED(follow_up_us);
    if (LIKELY(!fallen && !due_us) || stopped || os_confinement() != CONFINED_NOT) return;
    int64_t now_us = timeline_coarse_us();
    int64_t credit_us = LOAD_RELAXED(profiler.heap.peak) / PEAK_BYTES_PER_US * SWEEP_SHARE;
    if ((!fallen && now_us < due_us) || LOAD_RELAXED(paid_until_us) > now_us + credit_us ||
        lock_any_held() || atomic_exchange(&claimed, true))
        return;
    lock_take(&lock);
    if (os_confinement() == CONFINED_NOT) sweep(total, now_us);
    claimed = false;
    lock_release(&lock);
}

void give_back_open(void) {
    sweep_abandon(&profiler.heap.blocks);
    high_bytes = follow_up_us = paid_until_us = 0;
    claimed = stopped = sparse = false;
    lock = (struct lock){0};
}

void give_back_stop(void) {
    stopped = true;
}

void give_back_confine(enum confinement confinement) {
    lock_take(&lock);
    os_confine(confinement);
    lock_release(&lock);
}

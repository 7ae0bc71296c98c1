#include "preload/time/clock.h"

#include "tagger/base/os.h"
#include "tagger/time/arithmetic.h"

#include <time.h>

/* The longest span is some milliseconds, which bounds the harm of a counter that jumps. */
enum { SPAN_MAX = 1 << 24, READING_TICKS_MAX = 4000, READING_TRIES = 3 };

static struct clock origin, frozen;
static bool always_ask;

uint64_t clock_of_kernel(int id) {
    struct timespec now = {0};
    OS_CALL(SYS_clock_gettime, id, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Reads both clocks at one moment, and again if it was interrupted between them. */
static struct clock read_both(void) {
    struct clock best = {0};
    uint64_t least = UINT64_MAX;
    for (unsigned tries = 0; tries < READING_TRIES && least > READING_TICKS_MAX; tries++) {
        uint64_t before = cpu_ticks();
        uint64_t ns = clock_of_kernel(CLOCK_MONOTONIC);
        uint64_t taken = cpu_ticks() - before;
        if (taken >= least) continue;
        least = taken;
        best = (struct clock){.base_ticks = before + taken / 2, .base_ns = ns};
    }
    return best;
}

static struct clock following(const struct clock *earlier) {
    struct clock now = read_both();
    uint64_t ticks = elapsed(earlier->base_ticks, now.base_ticks);
    unsigned __int128 ns = elapsed(earlier->base_ns, now.base_ns);
    if (!ticks) return now;
    now.rate = (uint64_t)((ns << 32) / ticks);
    now.span = 2 * smaller(ticks, SPAN_MAX / 2);
    return now;
}

void clocks_open(bool steady) {
    always_ask = steady;
    origin = read_both();
}

void clocks_before_confinement(void) {
    if (os_confinement() == CONFINED_NOT) frozen = following(&origin);
}

void clock_begin(struct clock *clock) {
    *clock = origin;
}

static void run_on_from_frozen(struct clock *clock) {
    uint64_t now = cpu_ticks();
    unsigned __int128 ticks = elapsed(frozen.base_ticks, now);
    *clock = (struct clock){.base_ticks = now,
                            .base_ns = frozen.base_ns + (uint64_t)(ticks * frozen.rate >> 32),
                            .rate = frozen.rate,
                            .span = SPAN_MAX};
}

uint64_t clock_set(struct clock *clock) {
    struct clock set = {0};
    if (always_ask)
        set.base_ns = clock_of_kernel(CLOCK_MONOTONIC);
    else
        set = following(clock);
    if (!set.base_ns) run_on_from_frozen(&set);
    *clock = set;
    return set.base_ns;
}

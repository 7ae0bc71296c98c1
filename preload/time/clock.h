/* CLOCK_MONOTONIC for the price of reading the processor's tick counter. Each thread's clock runs
 * on from its last reading of the kernel's, at the rate that it saw before that, and for no longer
 * than twice as long as it watched. So it needs no pause to calibrate, and is always within a few
 * hundred nanoseconds. No malloc and no lock. */
#pragma once

#include "preload/cpu/cpu.h"

struct clock {
    union {
        uint64_t base_ticks;
        struct tick_halves base;
    };
    uint64_t base_ns;
    uint64_t rate; /* nanoseconds in 2^32 ticks */
    uint64_t span; /* ticks for which that holds */
};

/* At the start. With `steady`, every reading asks the kernel, and so takes the same instructions.
 */
void clocks_open(bool steady);

/* Fixes a rate for good, since the kernel is about to be out of reach. */
void clocks_before_confinement(void);

void clock_begin(struct clock *clock);
uint64_t clock_set(struct clock *clock);

/* False if the clock must be set first, which also gives the time. Only the counter's low half is
 * calculated with, which gives the answer sooner. */
ALWAYS_INLINE bool clock_read(const struct clock *clock, uint64_t *now) {
    struct tick_halves read = cpu_tick_halves();
    uint64_t ticks = read.low - clock->base.low;
    *now = clock->base_ns + (ticks * clock->rate >> 32);
    return LIKELY(read.high == clock->base.high) && LIKELY(ticks < clock->span);
}

/* One of the kernel's clocks; 0 where it can't be asked. */
uint64_t clock_of_kernel(int id);

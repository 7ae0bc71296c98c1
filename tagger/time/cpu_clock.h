/* A thread's CPU time, where asking the kernel costs a twentieth of a short request. A thread that
 * has not been seen to stop for a while is taken to keep running, over short stretches with no
 * known wait. So only a thread with no time to spare is ever spared the asking. No malloc and no
 * lock. */
#pragma once

#include "tagger/time/arithmetic.h"

/* The longest stretch that is assumed, and the longest that the kernel goes unasked. */
enum { CPU_ASSUMED_NS = 50000, CPU_TRUSTED_NS = 250000 };

/* Starts zeroed. */
struct cpu_clock {
    uint64_t given_ns, given_at_ns; /* the last answer, and the wall time then */
    uint64_t trusted_until_ns;      /* wall time; 0 where the next answer must be the kernel's */
    uint64_t asked_at_ns;
    uint64_t ahead_ns; /* of the kernel's count, by stops that were found too late */
    uint32_t doubts;   /* how many more answers must be the kernel's */
};

/* Brings `given_ns` up to `now`. False if the kernel must be asked. */
ALWAYS_INLINE bool cpu_clock_assume(struct cpu_clock *clock, uint64_t now) {
    uint64_t stretch_ns = elapsed(clock->given_at_ns, now);
    SETTLE(stretch_ns); /* or that would become a branch */
    if (UNLIKELY(now >= clock->trusted_until_ns) || UNLIKELY(stretch_ns >= CPU_ASSUMED_NS))
        return false;
    clock->given_ns += stretch_ns;
    clock->given_at_ns += stretch_ns;
    return true;
}

/* Brings it up to `now` by the kernel's count. */
void cpu_clock_set(struct cpu_clock *clock, uint64_t cpu_ns, uint64_t now);

ALWAYS_INLINE void cpu_clock_note_wait(struct cpu_clock *clock) {
    clock->trusted_until_ns = 0;
}

#include "tagger/time/cpu_clock.h"

enum {
    STOP_LEAST_NS = 2000,  /* a thread can't block and run again in less */
    INTERRUPTS_SHARE = 16, /* they may take one part in so many, and be no stop */
    DOUBTED_ANSWERS = 8,
};

void cpu_clock_set(struct cpu_clock *clock, uint64_t cpu_ns, uint64_t now) {
    uint64_t stretch_ns = elapsed(clock->given_at_ns, now);
    uint64_t unasked_ns = smaller(elapsed(clock->asked_at_ns, now), CPU_TRUSTED_NS);
    uint64_t missing_ns = elapsed(cpu_ns + clock->ahead_ns, clock->given_ns + stretch_ns);
    /* At a routine check, what is missing was most likely lost in an earlier stretch. */
    if (clock->trusted_until_ns && stretch_ns < CPU_ASSUMED_NS) clock->ahead_ns += missing_ns;
    clock->ahead_ns = larger(clock->ahead_ns, elapsed(cpu_ns, clock->given_ns));
    if (missing_ns >= STOP_LEAST_NS + unasked_ns / INTERRUPTS_SHARE)
        clock->doubts = DOUBTED_ANSWERS;
    else if (clock->doubts)
        clock->doubts--;
    clock->trusted_until_ns = clock->doubts ? 0 : now + CPU_TRUSTED_NS;
    clock->given_ns = cpu_ns + clock->ahead_ns;
    clock->given_at_ns = clock->asked_at_ns = now;
}

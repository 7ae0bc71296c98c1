/* Noting where a thread's frame and request spend their time and allocate. A hostcall's stack is
 * taken whenever the clock passes a multiple of PLACE_TICK_NS inside it, so every long call is
 * seen, and short ones in proportion to their time. No malloc. */
#pragma once

#include "tagger/time/stopwatch.h"

enum { PLACE_TICK_NS = 1 << 18 };

/* A thread's first frame is left out, or every program would pay for it. */
ALWAYS_INLINE bool stopwatch_is_recording(const struct stopwatch *stopwatch) {
    return stopwatch->request || stopwatch->frame.record.number;
}

ALWAYS_INLINE bool places_want_call(const struct stopwatch *stopwatch, uint64_t start_ns,
                                    uint64_t end_ns) {
    return UNLIKELY((start_ns ^ end_ns) >= PLACE_TICK_NS) && stopwatch_is_recording(stopwatch) &&
           !stopwatch->idle;
}

/* For an outermost call that has just ended, and that places_want_call picks. */
void places_add_call(struct stopwatch *stopwatch, const struct finished_call *call);

/* From the handler of a signal that has interrupted the thread on the CPU. */
void places_add_sample(struct stopwatch *stopwatch, uint64_t weight_ns);

/* Gives the frame and the running request the sites that have allocated since the last time. */
void places_add_sites(struct stopwatch *stopwatch);

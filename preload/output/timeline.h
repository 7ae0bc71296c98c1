/* When the timeline gets a point. There is no thread and no timer: the program's own calls look at
 * the clock, and one of them does the work when it is due. They drive schedule.h too. */
#pragma once

#include <stdint.h>

/* Once there is a ledger, and again in a forked child. */
void timeline_open(void);

/* For any wrapper, once the profiler is ready and outside the real allocator. It costs a few
 * nanoseconds unless a point is due, and needs little stack. Leaves errno alone. */
void timeline_tick(void);

/* The monotonic clock, to a few milliseconds and with no system call. */
int64_t timeline_coarse_us(void);

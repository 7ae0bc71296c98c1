/* A thread's clocks other than the wall's: its CPU time, its counter of instructions and the
 * kernel's figures for it. No malloc. Where the kernel can't be asked they stand still, and a limit
 * says so. */
#pragma once

#include "preload/time/timed_thread.h"

/* Starts the calling thread's. The `first` of a process settles what scopes cost in. */
struct time_options meters_open(struct timed_thread *own, bool first);
void meters_close(struct timed_thread *own);

uint64_t meters_cpu_ns(struct stopwatch *stopwatch, bool exact);

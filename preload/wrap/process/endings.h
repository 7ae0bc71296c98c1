/* Finishing the trace when the process ends normally: exit, quick_exit, _exit, and the parent's
 * half of daemon. */
#pragma once

#include <stdbool.h>

/* From the library's constructor. */
void endings_open(void);

/* Whether an ending in this thread ends the profiled process, and not a child of vfork. */
bool endings_apply(void);

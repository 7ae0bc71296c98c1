/* Starting the profiler in a process that is already running. */
#pragma once

#include <stdbool.h>

/* With the loader's lock, once calls reach the wrappers; `rebound` says that all of them do.
 * Nothing is counted until its last step. */
bool start_attached(bool rebound);

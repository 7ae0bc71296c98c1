/* Starting the profiler in a process that is already running. */
#pragma once

#include "tagger/cpu/cpu.h"

#include <stdbool.h>

/* Set by the constructor. Until then the library may not even be relocated. */
extern INTERNAL bool start_is_loaded;

/* With the loader's lock, once calls reach the wrappers; `rebound` says that all of them do.
 * Nothing is counted until its last step. */
bool start_attached(bool rebound);

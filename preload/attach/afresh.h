/* Putting the library back as it was when it was loaded, so that a detach gives back its memory and
 * the next attach is a first start. Only what is marked LASTING keeps its value. No malloc. */
#pragma once

#include "tagger/format/errand.h"

#include <stdbool.h>

/* Before the first attach. False without memory. */
bool afresh_remember(void);

/* For the command, which resets each thread's. */
struct errand_storage afresh_storage(void);

/* Once profiling is off, and every thread has been seen outside heaptag since. Not on the cold
 * stack.
 */
void afresh_reset(bool unmap);

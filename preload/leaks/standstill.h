/* Stopping the process's other threads, for the scan at exit. A thread can't trace another of its
 * process, so a forked helper does. No signal tells of the helper, only a wait for clones finds it,
 * and the threads go on if it dies. A process with one thread makes none. Signals must be blocked.
 * The first two give NULL, or why there can be no scan. */
#pragma once

#include "tagger/scan/picture.h"

struct standstill;

const char *standstill_begin(struct standstill **standstill);
const char *standstill_add_threads(const struct standstill *standstill, struct picture *picture);

/* Call it whether or not the others succeeded. */
void standstill_end(struct standstill *standstill);

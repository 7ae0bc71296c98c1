/* When the block map is swept (tagger/heap/sweep.h): as the heap falls, by the thread that sees it
 * fall, and for a bounded share of the time. A confined process is never swept. No malloc. */
#pragma once

#include "tagger/base/os.h"

/* At the start, and again in a forked child. */
void give_back_open(void);

/* As the heap's total moves. */
void give_back_if_fallen(int64_t total);

/* For good, before a thread shares its gate with another. */
void give_back_stop(void);

/* os_confine, once no sweep is running. */
void give_back_confine(enum confinement confinement);

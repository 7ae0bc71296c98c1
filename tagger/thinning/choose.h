/* What a trace keeps when it is thinned. No malloc. */
#pragma once

#include "tagger/thinning/outline.h"

/* Marks the snapshots that stay, so that the trace comes to about half of `cap`. `cells` is how
 * many the process has. Gives the offset from which frames and requests stay. */
uint64_t choose_survivors(struct outline *outline, uint64_t cap, uint32_t cells);

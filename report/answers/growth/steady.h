/* Whether a figure rises steadily, against time or against work. The closest curve that never falls
 * is fitted to a window, and its gain must be:
 *
 * - real: five times the scatter, and more than a sampled figure's error, once a single step of
 *   over half of it is left out;
 * - spread out: its middle 80% takes half the window, and no pause takes over 45%;
 * - kept up: the second half gains 60% of what the first did, or 85% in the shorter windows, and a
 *   last pause is at most a quarter longer than the earlier ones;
 * - new: above where the figure has been before, and not freed except by teardown. */
#pragma once

#include "report/answers/growth/fit.h"
#include "report/answers/growth/trend.h"

enum { SAMPLES_MIN = 6 };

/* Judges the time from `from` to `to`, and failing that its last half and its last quarter. The
 * result is steady, or says why not. `sample_bytes` is 0 for exact figures. It refits samples. */
struct trend steady_trend(struct stretch all, double from, double to, int64_t sample_bytes);

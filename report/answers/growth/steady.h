/* Whether a figure rises steadily, against time or against work. */
#pragma once

#include "report/answers/growth/fit.h"
#include "report/answers/growth/trend.h"

enum { SAMPLES_MIN = 6 };

/* Judges the time from `from` to `to`, and failing that its last half and its last quarter. The
 * result is steady, or says why not. `sample_bytes` is 0 for exact figures. It refits samples. */
struct trend steady_trend(struct stretch all, double from, double to, int64_t sample_bytes);

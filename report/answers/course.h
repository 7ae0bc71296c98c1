/* Telling steady growth from a cache that has levelled off, and both from noise. Medians are used
 * throughout, so that a spike or a collector's sawtooth decides nothing. docs/memory.md states the
 * rules. */
#pragma once

#include "report/answers/memory.h"

struct sample {
    double seconds, bytes;
};

struct samples {
    struct sample *rows; /* by time */
    size_t count, capacity;
};

/* The share of a run that is taken for warm-up. */
#define WARM_UP (1.0 / 3)

/* Whether a run of this length, with these samples, is enough to tell anything from. */
bool course_can_judge(const struct samples *samples, double seconds);

/* Of a run that lasted `seconds`. If it `ended`, a fall at its end is its teardown. */
struct trend course_of(const struct samples *samples, double seconds, bool ended);

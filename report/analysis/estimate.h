/* How far a sampled trace's figures may be from the truth. */
#pragma once

#include "report/base/limits.h"
#include "report/trace/counts.h"

/* The true figure is within this of an estimate of `bytes`, 19 times in 20 or more. 0 if there was
 * no sampling. */
int64_t estimate_error(int64_t sample_bytes, int64_t bytes);

/* Says that `heap` is an estimate, and how good, if it is one. */
void estimate_limit(struct limits *limits, int64_t sample_bytes, const struct counts *heap);

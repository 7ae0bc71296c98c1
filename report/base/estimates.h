/* The error of figures that come from sampled allocations. */
#pragma once

#include <stdint.h>

/* The true figure is within this of an estimate of `bytes`, 19 times in 20 or more. 0 if there was
 * no sampling. */
int64_t estimate_error(int64_t sample_bytes, int64_t bytes);

/* Where the truth lies, given a figure from a sampled run. A gate is tried thousands of times, so
 * these ranges are wider than the 95% that reports give: each end is passed under once in a
 * thousand runs. */
#pragma once

#include "report/answers/check/figure.h"

/* `gap` is the mean number of bytes between samples. */
struct range sampled_bytes(long double bytes, int64_t gap);
/* The highest of many estimates errs high, so a peak's range reaches lower. */
struct range sampled_peak(long double bytes, int64_t gap);
/* A count has no upper end, since any number of tiny blocks may have gone unsampled. */
long double sampled_count_least(long double count, int64_t weight);
/* The most allocations that one of the moment's samples stands for; 0 if it was not sampled. */
int64_t heaviest_sample(const struct moment *moment);

extern const char *const counts_were_sampled;

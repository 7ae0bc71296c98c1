#include "report/answers/check/sampling.h"

#include <math.h>

enum { DEVIATIONS = 3, DEVIATIONS_OF_PEAK = 5 };

const char *const counts_were_sampled =
    "the run was sampled, so its allocations were not all counted";

/* An estimate's variance is at most 1.6 times the truth times the gap (answers/limits.c). So its
 * square root has a deviation that does not depend on the truth. */
static long double root_deviation(int64_t gap) {
    return sqrtl(1.6L * (long double)gap) / 2;
}

/* A sample is a true block, so a figure that is not 0 is not 0 in truth either. */
static long double least(long double value, int64_t gap, int deviations) {
    long double root = fmaxl(0, sqrtl(fmaxl(0, value)) - deviations * root_deviation(gap));
    return fmaxl(root * root, fminl(value, 1));
}

struct range sampled_bytes(long double bytes, int64_t gap) {
    long double root = sqrtl(fmaxl(0, bytes) + gap) + DEVIATIONS * root_deviation(gap);
    return (struct range){least(bytes, gap, DEVIATIONS), root * root};
}

struct range sampled_peak(long double bytes, int64_t gap) {
    return (struct range){least(bytes, gap, DEVIATIONS_OF_PEAK), sampled_bytes(bytes, gap).most};
}

long double sampled_count_least(long double count, int64_t weight) {
    return least(count, weight, DEVIATIONS);
}

/* A sampled block stands for gap / (size + 1) blocks, and for at most two more from rounding. */
int64_t heaviest_sample(const struct moment *moment) {
    int64_t gap = sane_figure(moment->profile->trace.header.sample_bytes);
    int64_t smallest = moment->snapshot->sizes.count ? INT64_MAX - 1 : 0;
    array_each (size, &moment->snapshot->sizes)
        if (size->up_to_bytes / 2 < smallest) smallest = size->up_to_bytes / 2;
    return gap ? gap / (smallest + 1) + 2 : 0;
}

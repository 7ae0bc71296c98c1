#include "report/base/estimates.h"

#include <math.h>

/* A block of s bytes and weight w adds s * s * (w - 1) to the variance, which is at most 1.6 times
 * s times the mean gap. The gap that is added covers a row of few samples, or none. */
int64_t estimate_error(int64_t sample_bytes, int64_t bytes) {
    if (sample_bytes <= 0) return 0;
    double gap = (double)sample_bytes;
    return (int64_t)fmin(2 * sqrt(1.6 * gap * (fabs((double)bytes) + 2 * gap)), 0x1p62);
}

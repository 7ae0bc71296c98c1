#include "report/analysis/estimate.h"

#include <math.h>

#include "report/base/format.h"
#include "report/base/names.h"

/* A block of s bytes and weight w adds s * s * (w - 1) to the variance, which is at most 1.6 times
 * s times the mean gap. The gap that is added covers a row of few samples, or none. */
int64_t estimate_error(int64_t sample_bytes, int64_t bytes) {
    if (sample_bytes <= 0) return 0;
    double gap = (double)sample_bytes;
    return (int64_t)fmin(2 * sqrt(1.6 * gap * (fabs((double)bytes) + 2 * gap)), 0x1p62);
}

void estimate_limit(struct limits *limits, int64_t sample_bytes, const struct counts *heap) {
    if (sample_bytes <= 0) return;
    const char *text =
        name_printf("heap figures are estimates from a sample every %s: live within %s and peak "
                    "within %s (95%%); "
                    "the peak errs high",
                    format_bytes(sample_bytes, false),
                    format_bytes(estimate_error(sample_bytes, heap->live_bytes), false),
                    format_bytes(estimate_error(sample_bytes, heap->at_peak_bytes), false));
    limits_put(limits, (struct limit){"sampled", text});
}

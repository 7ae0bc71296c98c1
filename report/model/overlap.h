/* A bound on what processes held at once, were each at its peak for all its life. It takes them one
 * at a time and stays small, so pruning for months does not widen the range of a folder's peak.
 * One that is zeroed is empty. */
#pragma once

#include <stdint.h>

#include "report/base/array.h"

/* From any time before `until_us` on, the peaks added up to at most `bytes`. */
struct overlap_step {
    int64_t until_us, bytes;
};

/* Times rise and bytes fall. */
struct overlap {
    ARRAY(struct overlap_step) steps;
};

/* It is tightest if processes come in the order that they ended, but holds for any. */
void overlap_add(struct overlap *overlap, int64_t start_us, int64_t end_us, int64_t peak_bytes);

static inline int64_t overlap_bytes(const struct overlap *overlap) {
    return overlap->steps.count ? overlap->steps.rows[0].bytes : 0;
}

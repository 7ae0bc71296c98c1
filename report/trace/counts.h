/* The counters that every row has. They are signed, so that they can hold a change, and sums wrap:
 * a file may hold any number. */
#pragma once

#include <stdint.h>

#include "report/base/format.h"

struct counts {
    int64_t live_bytes, live_blocks, at_peak_bytes, allocs, alloc_bytes, temporary;
};

static inline int64_t wrapping_add(int64_t a, int64_t b, int sign) {
    return (int64_t)((uint64_t)a + (uint64_t)sign * (uint64_t)b);
}

/* `sign` is 1 to add and -1 to subtract. */
static inline void counts_add(struct counts *sum, const struct counts *more, int sign) {
    sum->live_bytes = wrapping_add(sum->live_bytes, more->live_bytes, sign);
    sum->live_blocks = wrapping_add(sum->live_blocks, more->live_blocks, sign);
    sum->at_peak_bytes = wrapping_add(sum->at_peak_bytes, more->at_peak_bytes, sign);
    sum->allocs = wrapping_add(sum->allocs, more->allocs, sign);
    sum->alloc_bytes = wrapping_add(sum->alloc_bytes, more->alloc_bytes, sign);
    sum->temporary = wrapping_add(sum->temporary, more->temporary, sign);
}

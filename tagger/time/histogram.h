/* How many calls or records fell in each bucket of tagger/time/arithmetic.h. The histograms of two
 * processes add, and those of two snapshots subtract, with no loss. It takes 10 KiB. */
#pragma once

#include "tagger/time/arithmetic.h"

struct histogram {
    uint64_t count;
    uint64_t buckets[BUCKETS];
};

static inline void histogram_add(struct histogram *histogram, unsigned bucket, uint64_t count) {
    histogram->buckets[bucket] = saturating_sum(histogram->buckets[bucket], count);
    histogram->count = saturating_sum(histogram->count, count);
}

/* By nearest rank: the middle of that rank's bucket, but no more than `worst`, the largest value.
 */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent, uint64_t worst);

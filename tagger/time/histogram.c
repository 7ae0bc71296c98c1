#include "tagger/time/histogram.h"

uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent, uint64_t worst) {
    uint64_t count = histogram->count;
    uint64_t rank = count / 100 * percent + (count % 100 * percent + 99) / 100;
    uint64_t seen = 0;
    for (unsigned bucket = 0; rank < count && bucket < BUCKETS - 1; bucket++) {
        seen = saturating_sum(seen, histogram->buckets[bucket]);
        if (seen >= rank) return smaller(bucket_middle(bucket), worst);
    }
    return worst;
}

/* The ranges that gates allow for sampling, against the library's own sampler. */
#include "report/answers/check/sampling.h"
#include "tagger/heap/sampling.h"
#include "tests/report/sample.h"

enum { GAP = 4096, RUNS = 2000 };

static int64_t estimated_blocks(uint64_t seed, size_t size, int64_t blocks) {
    struct sampler sampler;
    size_t until;
    sampler_open(&sampler, GAP, seed, &until);
    int64_t estimate = 0;
    while (blocks--) estimate += sampler_offer(&sampler, GAP, size, &until);
    return estimate;
}

Test(sampling_ranges, the_truth_is_outside_under_once_in_a_thousand_runs_on_each_side) {
    static const struct {
        int64_t size, blocks;
    } heaps[] = {{100, 10}, {100, 100}, {100, 800}, {1000, 20}, {2500, 4}, {2500, 200}, {4000, 50}};
    int64_t low = 0, high = 0, counts_high = 0, halves_caught = 0;
    for (size_t i = 0; i < COUNT_OF(heaps); i++)
        for (uint64_t seed = 1; seed <= RUNS; seed++) {
            int64_t size = heaps[i].size, blocks = heaps[i].blocks;
            int64_t estimate = estimated_blocks(seed + RUNS * i, (size_t)size, blocks);
            struct range range = sampled_bytes(estimate * size, GAP);
            low += range.most < size * blocks;
            high += range.least > size * blocks;
            counts_high += sampled_count_least(estimate, GAP / (size + 1) + 2) > blocks;
            halves_caught += blocks == 200 && 2 * range.least > size * blocks;
        }
    const int64_t allowed = RUNS * COUNT_OF(heaps) / 1000;
    cr_assert(low < allowed && high < allowed && counts_high < allowed, "%ld, %ld and %ld", low,
              high, counts_high);
    cr_assert_gt(halves_caught, RUNS * 9 / 10, "only %ld", halves_caught);
}

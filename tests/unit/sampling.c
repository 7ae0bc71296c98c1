#include "tagger/heap/sampling.h"

#include <criterion/criterion.h>
#include <math.h>

enum { MEAN = 4096, OFFERS = 400000 };

Test(sampling, a_weight_is_the_odds_of_holding_a_point_rounded_up) {
    for (size_t size = 0; size < MEAN; size++) {
        double odds = 1 / -expm1(-(double)(size + 1) / MEAN);
        double weight = (double)sample_weight(MEAN, size);
        if (weight < odds - 1e-4 || weight > odds + 1) cr_assert_fail("size %zu", size);
    }
    cr_assert_eq(sample_weight(MEAN, MEAN), 1);
    cr_assert_eq(sample_weight(1, 0), 2);
}

/* Sizes in a fixed rotation, which a sampler with a fixed stride would lock on to. */
Test(sampling, the_weights_of_each_size_sum_to_its_count) {
    static const size_t sizes[] = {0, 15, 1023, 3055, MEAN - 1, MEAN, 1 << 20};
    enum { SIZES = sizeof sizes / sizeof *sizes };
    int64_t sums[SIZES] = {0};
    struct sampler sampler;
    size_t until;
    sampler_open(&sampler, MEAN, 1, &until);
    for (int i = 0; i < OFFERS * SIZES; i++) {
        size_t size = sizes[i % SIZES];
        if (size < until)
            until -= size + 1;
        else
            sums[i % SIZES] += sampler_offer(&sampler, MEAN, size, &until);
    }
    for (int i = 0; i < SIZES; i++) {
        double deviation = sqrt((double)OFFERS * (double)(sample_weight(MEAN, sizes[i]) - 1));
        cr_assert_leq(fabs((double)sums[i] - OFFERS), 4 * deviation, "size %zu: %ld", sizes[i],
                      sums[i]);
    }
}

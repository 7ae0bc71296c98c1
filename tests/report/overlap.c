/* The bound on the peaks of pruned processes, against a sum for each instant. */
#include "report/model/overlap.h"

#include <stdlib.h>

#include "tests/report/sample.h"

enum { INSTANTS = 4000, LIFE_MAX = 20 };

/* One process ends at each instant. A stride of 1 takes them in that order. */
static void compare(int stride, int64_t fading, bool exact) {
    int64_t held[INSTANTS] = {0}, most = 0;
    struct overlap overlap = {0};
    unsigned seed = 7;
    for (int i = 0; i < INSTANTS - LIFE_MAX; i++) {
        int end = LIFE_MAX + i * stride % (INSTANTS - LIFE_MAX);
        int start = end - 1 - rand_r(&seed) % LIFE_MAX;
        int64_t bytes = 1 + rand_r(&seed) % 1000 + fading * (INSTANTS - end);
        overlap_add(&overlap, start, end, bytes);
        for (int at = start; at < end; at++) {
            held[at] += bytes;
            if (held[at] > most) most = held[at];
        }
        cr_assert(exact ? overlap_bytes(&overlap) == most : overlap_bytes(&overlap) >= most);
        cr_assert_leq(overlap.steps.count, 64);
    }
    free(overlap.steps.rows);
}

Test(overlap, it_is_exact_for_processes_in_the_order_that_they_ended) {
    compare(1, 0, true);
}

Test(overlap, it_is_never_too_low_in_another_order_or_with_too_many_steps) {
    compare(37, 0, false);
    compare(1, 1000, false);
}

#include "report/answers/growth/trend.h"

#include <string.h>

#include "report/base/array.h"

#define REASON_ROW(id, open, text) {open, text},
const struct growth_reason_row growth_reasons[REASON_COUNT] = {GROWTH_REASONS(REASON_ROW)};

static int rank_of(const struct trend *trend) {
    return trend->course ? (int)trend->course : COURSE_LEVELLED + 2 - trend_is_open(trend);
}

static int by_interest(const void *a, const void *b) {
    const struct trend *left = a, *right = b;
    return ORDER(rank_of(left), rank_of(right))
               ?: ORDER(right->bytes_per_second, left->bytes_per_second)
               ?: left->course ? ORDER(right->live_bytes, left->live_bytes)
                               : ORDER(right->gained_bytes, left->gained_bytes)
               ?: strcmp(left->name, right->name);
}

void trends_sort(struct trends *trends) {
    array_sort(trends, by_interest);
}

void trend_deny_level(struct trend *trend) {
    if (trend->course != COURSE_LEVELLED) return;
    trend->course = COURSE_NONE;
    trend->reason = REASON_PART_GROWS;
}

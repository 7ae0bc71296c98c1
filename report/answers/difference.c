#include "report/answers/difference.h"

#include "report/answers/limits.h"

bool difference_make(struct difference *difference, struct profile *from, struct profile *to,
                     const struct question *question, struct failure *failure) {
    bool from_start = from == to && question->from == SEQ_DEFAULT;
    const struct snapshot *first =
        find_snapshot(&from->trace, from_start ? 0 : question->from, failure);
    const struct snapshot *second = find_snapshot(&to->trace, question->to, failure);
    if (!first || !second) return false;

    *difference = (struct difference){.from = moment_at(from, first),
                                      .to = moment_at(to, second),
                                      .measure = question->at_peak ? COUNTER_AT_PEAK_BYTES
                                                                   : COUNTER_LIVE_BYTES,
                                      .wanted = question->tables | KEY(BY_TAG)};
    difference->change = difference->to.heap;
    counts_add(&difference->change, &difference->from.heap, -1);
    for (enum grouping by = 0; by < GROUPING_COUNT; by++) {
        if (!(difference->wanted & KEY(by))) continue;
        difference->tables[by] =
            query_change((struct query){.keys = KEY(by)}, &difference->from, &difference->to);
        table_sort(&difference->tables[by], difference->measure);
    }
    footprint_change_add(&difference->footprint, &difference->from, &difference->to);
    moment_free(&difference->from);
    moment_free(&difference->to);
    return true;
}

static void add_limits_of_run(struct limits *limits, const struct moment *moment) {
    struct limits own = {0};
    answer_limits(&own, moment, OF_ALL_HEAP);
    limits_merge_as(limits, &own, moment->profile->trace.path);
    free(own.rows);
}

const struct limits *difference_limits(struct difference *difference) {
    const struct moment *from = &difference->from, *to = &difference->to;
    if (from->profile == to->profile) {
        answer_limits(&difference->limits, from->snapshot > to->snapshot ? from : to, OF_ALL_HEAP);
    } else {
        add_limits_of_run(&difference->limits, from);
        add_limits_of_run(&difference->limits, to);
    }
    return &difference->limits;
}

void difference_free(struct difference *difference) {
    for (size_t i = 0; i < GROUPING_COUNT; i++) table_free(&difference->tables[i]);
    footprint_change_free(&difference->footprint);
    free(difference->limits.rows);
}

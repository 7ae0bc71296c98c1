/* What `report` or `diff` was asked. */
#pragma once

#include "report/query/table.h"

struct question {
    int64_t from, to; /* snapshots, or SEQ_DEFAULT; a summary is of `to` */
    unsigned tables;  /* the groupings to give a table each, as KEY(...); tags always have one */
    bool at_peak;     /* rank by bytes at the peak, and not by live bytes */
    const char *from_label, *to_label; /* names, which stand in place of the numbers; or NULL */
    bool sorted, by_name;              /* the order was chosen: by `sort`, or by name */
    enum counter sort;
    /* Fold finished threads, rank by the peak where that says more, and once every process has
     * ended show what they left in place of live bytes. */
    bool for_people;
    bool of_time;    /* so it matters that nothing was timed */
    int64_t last_us; /* how much of the end to judge growth over; 0 for all but warm-up */
};

/* What rows are ranked by, unless the answer knows better. */
static inline enum counter question_measure(const struct question *question) {
    if (question->sorted && !question->by_name) return question->sort;
    return question->at_peak ? COUNTER_AT_PEAK_BYTES : COUNTER_LIVE_BYTES;
}

/* The answer of `diff`, ready to be shown in any form. It points into its profiles, which must
 * outlive it. */
#pragma once

#include "report/answers/footprint.h"

struct question {
    int64_t from, to; /* snapshots, or SEQ_DEFAULT; a summary is of `to` */
    unsigned tables;  /* the groupings to give a table each, as KEY(...); tags always have one */
    bool at_peak;     /* rank by bytes at the peak, and not by live bytes */
    /* For a summary: */
    bool for_people; /* fold finished threads, and rank by the peak where that says more */
    bool of_time;    /* so it matters that nothing was timed */
    int64_t last_us; /* how much of the end to judge growth over; 0 for all but warm-up */
};

struct difference {
    struct moment from, to;
    enum counter measure;
    int64_t frames; /* that ran in between, where that is known */
    struct counts change;
    struct footprint_change footprint;
    unsigned wanted;
    struct table tables[GROUPING_COUNT]; /* sorted by the measure */
    struct limits limits;                /* read them through difference_limits */
};

/* `from` and `to` may be one profile. It fails only for a snapshot that isn't there, and then
 * leaves nothing to free. */
bool difference_make(struct difference *difference, struct profile *from, struct profile *to,
                     const struct question *question, struct failure *failure);
/* Naming a stack's calls can meet more limits, so ask for them after everything else is shown. */
const struct limits *difference_limits(struct difference *difference);
void difference_free(struct difference *difference);

/* The answer of `diff`, ready to be shown in any form. It points into its profiles or subjects,
 * which must outlive it. */
#pragma once

#include "report/answers/footprint.h"
#include "report/answers/question.h"
#include "report/answers/scene.h"
#include "report/answers/time.h"

/* One of the two times that are compared. */
struct side {
    struct subject *subject; /* NULL in an answer about one process of each */
    struct scene scene;
    bool several;     /* processes were selected */
    const char *path; /* their folder, or else the trace of the one */
    int64_t seq;      /* of the one's snapshot */
};

/* How one process changed. */
struct shift {
    const struct member *member;
    struct counts change;
    bool started, ended; /* in between */
};

struct difference {
    struct moment from, to; /* of the leads; in a merged answer only their profiles are of use */
    struct side before, after;
    bool one_run;
    enum counter measure;
    int64_t frames; /* that ran in between, where that is known */
    struct counts change;
    struct footprint_change footprint;
    unsigned wanted;
    struct table tables[GROUPING_COUNT]; /* sorted by the measure */
    /* In a merged answer about one run: */
    ARRAY(struct shift) shifts; /* of the processes that ran in between, in the tree's order */
    struct timing timing;       /* of what ran in between */
    struct limits limits;       /* read them through difference_limits */
};

/* These fail only for a snapshot that isn't there, and then leave nothing to free. `from` and `to`
 * may be the same. The first compares one process of each, and the second all together. */
bool difference_make(struct difference *difference, struct profile *from, struct profile *to,
                     const struct question *question, struct failure *failure);
bool difference_merge(struct difference *difference, struct subject *from, struct subject *to,
                      const struct question *question, struct failure *failure);
/* difference_make for the leads, once difference_merge has succeeded. */
bool difference_of_leads(struct difference *difference, struct subject *from, struct subject *to,
                         const struct question *question, struct failure *failure);

/* Reorders the shifts by the measure, for an answer that keeps only their first rows. */
void difference_rank_shifts(struct difference *difference);

/* Naming a stack's calls can meet more limits, so ask for them after everything else is shown. */
const struct limits *difference_limits(struct difference *difference);
void difference_free(struct difference *difference);

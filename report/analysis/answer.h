/* The answers of `report` and `diff`, worked out and ready to be shown in any form. Tables are
 * sorted. An answer points into its subjects, which must outlive it. */
#pragma once

#include "report/analysis/breakdown.h"
#include "report/analysis/subject.h"
#include "report/memory/memory.h"
#include "report/time/timing.h"

enum { SEQ_DEFAULT = -1 };

struct question {
    int64_t from, to; /* snapshots, or SEQ_DEFAULT; a report is of `to` */
    bool of_time;     /* so it matters that nothing was timed */
    bool at_peak;
    bool wanted[GROUPING_COUNT];
};

struct difference {
    struct moment from, to;
    enum measure measure;
    int64_t frames; /* that ran in between, where that is known */
    struct counts change;
    struct table tables[GROUPING_COUNT]; /* tags are always there */
    struct limits limits;
};

struct summary {
    struct subject *subject;
    struct moment moment;
    bool at_peak; /* was asked for */
    enum measure measure;
    struct table tables[GROUPING_COUNT];
    struct difference growth; /* by tag, over the span most likely to be of interest */
    struct memory memory;
    struct timing timing;
    struct limits limits;
};

/* The last for SEQ_DEFAULT; NULL, with the failure set, if there is none. */
const struct snapshot *find_snapshot(const struct trace *trace, int64_t seq,
                                     struct failure *failure);

/* Each fails only for a snapshot that isn't there, and then leaves nothing to free. */
bool summary_make(struct summary *summary, struct subject *subject, const struct question *question,
                  struct failure *failure);
/* `from` and `to` may be one profile. */
bool difference_make(struct difference *difference, struct profile *from, struct profile *to,
                     const struct question *question, struct failure *failure);

void summary_sort(struct summary *summary, enum measure measure);
void summary_free(struct summary *summary);
void difference_free(struct difference *difference);

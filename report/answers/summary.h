/* The answer of `report`, ready to be shown in any form. It has one shape for one process and for
 * many. It points into its subject, which must outlive it. */
#pragma once

#include "report/answers/difference.h"
#include "report/answers/memory.h"
#include "report/model/records.h"

/* One process among the others. */
struct standing {
    const struct member *member;
    struct counts heap; /* with its own peak */
    bool ended;
    int64_t records, p99_us; /* of its requests, or else of its frames */
    bool slow;               /* its p99 is the highest, and at least twice the median process's */
};

struct summary {
    struct subject *subject;
    struct scene scene;   /* with the heap of all its processes */
    struct moment moment; /* of the scene's only process, or else of the lead */
    bool at_peak;         /* was asked for */
    bool mostly_freed;    /* so the measure is the peak, though that was not asked for */
    enum counter measure;
    unsigned wanted;
    struct table tables[GROUPING_COUNT]; /* sorted by the measure */
    /* The most that a process inherited from one that is not counted in the scene: */
    struct inheritance inheritance; /* without its tags */
    struct table inherited;         /* by tag; sorted by live bytes */
    bool has_change;
    struct difference change; /* by tag, over the span most likely to be of interest */
    struct memory memory;
    struct timing timing;
    /* Of a merged answer: */
    ARRAY(struct standing) standings;            /* in the tree's order */
    struct records worst_frames, worst_requests; /* only when it is of each process's end */
    struct records
        worst_of_programs; /* likewise: each program's slowest request, the slowest first */
    struct limits limits;  /* read them through summary_limits */
};

/* These fail only for a snapshot that isn't there, and then leave nothing to free. The first
 * describes the subject's lead, and the second its selected processes together. */
bool summary_make(struct summary *summary, struct subject *subject, const struct question *question,
                  struct failure *failure);
bool summary_merge(struct summary *summary, struct subject *subject,
                   const struct question *question, struct failure *failure);

/* Naming a stack's calls can meet more limits, so ask for them after everything else is shown. */
const struct limits *summary_limits(struct summary *summary);
void summary_free(struct summary *summary);

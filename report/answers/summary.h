/* The answer of `report`, ready to be shown in any form. It points into its subject, which must
 * outlive it. */
#pragma once

#include "report/answers/difference.h"
#include "report/answers/memory.h"
#include "report/answers/subject.h"
#include "report/answers/time.h"

struct summary {
    struct subject *subject;
    struct moment moment;
    bool at_peak; /* was asked for */
    enum counter measure;
    unsigned wanted;
    struct table tables[GROUPING_COUNT]; /* sorted by the measure */
    struct table inherited;              /* by tag, of a forked child; sorted by live bytes */
    struct difference change;            /* by tag, over the span most likely to be of interest */
    struct memory memory;
    struct timing timing;
    struct limits limits; /* read them through summary_limits */
};

/* It fails only for a snapshot that isn't there, and then leaves nothing to free. */
bool summary_make(struct summary *summary, struct subject *subject, const struct question *question,
                  struct failure *failure);
/* Naming a stack's calls can meet more limits, so ask for them after everything else is shown. */
const struct limits *summary_limits(struct summary *summary);
void summary_free(struct summary *summary);

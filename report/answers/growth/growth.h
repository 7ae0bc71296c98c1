/* What grows in one process: its totals, tags and sites. The result outlives the profile. */
#pragma once

#include "report/answers/growth/trend.h"
#include "report/model/timeline.h"
#include "report/query/query.h"

/* Lists hold the steady, the fastest first; then the levelled, the largest first; and then those
 * that rose and have no verdict. */
struct growth {
    bool judged;            /* false when the run is too short or has too few points */
    int64_t from_us, to_us; /* the end of warm-up or the start of `last_us`; the timeline's end */
    int64_t last_us;        /* how much of the end was asked about, or 0 */
    size_t processes;       /* that it is of */
    struct trend heap, rss, mapped; /* RSS leaves out heaptag's own memory */
    struct trends tags, sites;
    struct trends mapped_sites;
};

/* Up to the process's last figures, whichever snapshot the moment is at. */
struct growth growth_of(struct moment *moment, const struct timeline *timeline, int64_t last_us);
void growth_free(struct growth *growth);

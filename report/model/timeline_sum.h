/* The timelines of several processes as one. A sum that is zeroed is empty. */
#pragma once

#include "report/model/timeline.h"

struct timeline_sum {
    ARRAY(struct timeline_change) changes;
    ARRAY(const char *) tags;
    struct map tag_index;
};

/* `ended` says that what the process held at its last point is gone after it.
 * `mapped_elsewhere` is how much of its mappings another process's timeline has already. */
void timeline_sum_add(struct timeline_sum *sum, const struct timeline *timeline,
                      int64_t start_unix_us, bool ended, int64_t mapped_elsewhere);
/* Frees the sum. Times count from the earliest start, and the highest heap is always a point. It
 * has no histories, work or snapshots; and no RSS, in which processes share pages. */
struct timeline timeline_sum_close(struct timeline_sum *sum);

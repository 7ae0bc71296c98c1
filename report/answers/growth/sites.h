/* The histories of stacks, summed by site. */
#pragma once

#include "report/model/timeline.h"
#include "report/query/query.h"

struct site_history {
    const char *name;
    const struct place *place;
    int64_t live_bytes[HISTORY_POINTS]; /* at each of the timeline's `history_us` */
    int64_t final_bytes;                /* of the same stacks, at the last snapshot */
    const char *tag;                    /* of its stack that gained most */
    int64_t most_gained;
};

struct site_histories {
    struct site_history *rows;
    size_t count, capacity;
};

/* `last` is the process's last moment. Free the rows. */
struct site_histories site_histories_of(struct moment *last, const struct timeline *timeline,
                                        bool of_mappings);

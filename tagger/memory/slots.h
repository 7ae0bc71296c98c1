/* Which points of a run to keep in a fixed number of slots. No malloc, no floating point. */
#pragma once

#include "tagger/format/memory.h"

struct slot {
    int64_t time_us, allocs; /* since the start */
    uint16_t number;
};

/* The slots in use, the earliest first. */
struct slots {
    struct slot rows[POINTS_MAX];
    uint32_t count;
};

/* The number of an unused slot, of `most`; or else that of the point whose loss leaves the smallest
 * gap. A gap is twice its share of the run's time plus its share of the allocations, so that a busy
 * spell keeps some points however long the program then idles. The newest point stays. */
uint16_t slots_take(struct slots *slots, uint32_t most);
/* Once a slot that was taken holds the newest point. */
void slots_append(struct slots *slots, struct slot slot);

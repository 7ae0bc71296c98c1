/* The short way through the commonest wrappers when HEAPTAG_STACKS=sampled: nearly every call goes
 * straight to the allocator, without entering the gate. No lock, no malloc. */
#pragma once

#include "preload/state/marks.h"
#include "preload/workers/enter.h"

/* Whether an allocation may go uncounted; the gate must be open. In the other modes there are never
 * bytes to count down.
 */
ALWAYS_INLINE bool sampled_passes_allocation(size_t size) {
    if (size >= self.until_sample) return false;
    self.until_sample -= size + 1;
    return true;
}

/* Whether a block is surely not counted. */
ALWAYS_INLINE bool sampled_passes_free(const void *block) {
    return profiler.heap.sample_bytes && LIKELY(!LOAD_RELAXED(*sampled_mark_of(block)));
}

void sampled_count_allocation(struct worker *worker, const struct wrapper_frame *frame, void *block,
                              size_t size);
void sampled_count_free(struct worker *worker, void *block, struct block taken);

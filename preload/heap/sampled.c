#include "preload/heap/sampled.h"

#include "preload/heap/count.h"

void sampled_count_allocation(struct worker *worker, const struct wrapper_frame *frame, void *block,
                              size_t size) {
    int64_t weight =
        sampler_offer(&worker->sampler, profiler.heap.sample_bytes, size, &self.until_sample);
    worker->account.last_block = 0;
    if (!weight) return;
    sampled_change_mark(block, 1);
    uint32_t cell = count_cell(worker, frame);
    if (worker->detours & DETOUR_TALLY)
        tally_add(worker->tally, cell, size * (uint64_t)weight, (uint32_t)weight);
    heap_count_weighted_allocation(&profiler.heap, &worker->account, cell, (uintptr_t)block, size,
                                   weight);
    worker->until_sample_then = self.until_sample;
}

void sampled_count_free(struct worker *worker, void *block, struct block taken) {
    /* Any allocation that went the short way has moved the countdown. */
    if (self.until_sample != worker->until_sample_then) worker->account.last_block = 0;
    heap_count_weighted_free(&profiler.heap, &worker->account, (uintptr_t)block, taken,
                             heap_weight(&profiler.heap, taken));
    sampled_change_mark(block, -1);
}

#include "preload/alloc/sampled.h"

#include "preload/alloc/count.h"

_Atomic uint8_t sampled_marks[MARKS];

static void change_mark(const void *block, int change) {
    _Atomic uint8_t *mark = sampled_mark_of(block);
    uint8_t seen = LOAD_RELAXED(*mark);
    while (seen != UINT8_MAX &&
           !atomic_compare_exchange_weak(mark, &seen, (uint8_t)(seen + change)))
        continue;
}

void sampled_mark(const void *block) {
    change_mark(block, 1);
}

void sampled_count_allocation(struct worker *worker, const struct wrapper_frame *frame, void *block,
                              size_t size) {
    int64_t weight =
        sampler_offer(&worker->sampler, profiler.heap.sample_bytes, size, &self.until_sample);
    worker->account.last_block = 0;
    if (!weight) return;
    sampled_mark(block);
    heap_count_weighted_allocation(&profiler.heap, &worker->account, count_cell(worker, frame),
                                   (uintptr_t)block, size, weight);
    worker->until_sample_then = self.until_sample;
}

void sampled_count_free(struct worker *worker, void *block, struct block taken) {
    /* Any allocation that went the short way has moved the countdown. */
    if (self.until_sample != worker->until_sample_then) worker->account.last_block = 0;
    heap_count_weighted_free(&profiler.heap, &worker->account, (uintptr_t)block, taken,
                             heap_weight(&profiler.heap, taken));
    change_mark(block, -1);
}

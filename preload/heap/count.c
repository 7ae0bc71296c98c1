#include "preload/heap/count.h"

#include "preload/state/anchor.h"
#include "preload/unwind/check.h"
#include "preload/unwind/modules.h"

uint32_t (*_Atomic count_mixed_cell)(struct worker *worker, const struct wrapper_frame *frame);

uint32_t count_walk(struct worker *worker, const struct wrapper_frame *frame, uintptr_t where,
                    uintptr_t value) {
    __auto_type mixed_cell = LOAD_ACQUIRE(count_mixed_cell);
    if (mixed_cell) return mixed_cell(worker, frame);
    struct memo_key key = {where, value, self.context.word};
    struct memo_key framed = {(uintptr_t)frame, frame->return_address, key.context};
    bool frameless = !worker->memos.frame_mask;
    uint32_t cell = frameless ? (uint32_t)memos_find(&worker->memos, frame, &framed) : 0;
    if (cell) return cell;
    struct walker *walker = &worker->walker;
    walker_gather(walker, frame);
    cell = walker_cell(walker, &worker->account, walker->calls, walker->depth);
    memos_add(&worker->memos, frameless && !walker->plain ? &framed : &key, frame, walker, cell);
    return cell;
}

ALWAYS_INLINE void count_allocation(struct worker *worker, const struct wrapper_frame *frame,
                                    void *block, size_t size) {
    if (UNLIKELY(worker->detours & DETOUR_PADDED && size == worker->padded)) size = worker->asked;
    worker->detours &= ~(unsigned)DETOUR_PADDED;
    if (UNLIKELY(worker->detours & DETOUR_SAMPLE)) {
        sampled_count_allocation(worker, frame, block, size);
        return;
    }
    uint32_t cell = count_cell(worker, frame);
    if (UNLIKELY(worker->detours & DETOUR_CHECK)) check_stack(frame, cell);
    if (LIKELY(worker->detours & DETOUR_TALLY)) tally_add(worker->tally, cell, size, 1);
    heap_count_allocation(&profiler.heap, &worker->account, cell, (uintptr_t)block, size);
}

struct block count_take_slowly(void *block) {
    bool ordinary = true;
    struct block taken = {0};
    if (block) taken = blockmap_take(&profiler.heap.blocks, (uintptr_t)block, &ordinary);
    if (!ordinary && (!taken.cell || taken.size >= sizeof(struct link_map)))
        modules_notice_free(block);
    return taken;
}

__attribute__((hot)) void count_and_leave(struct worker *worker, const struct wrapper_frame *frame,
                                          void *block, size_t size) {
    if (UNLIKELY(!worker)) {
        /* Such as libc's list of exit handlers, which the program goes on to use. */
        if (block && gate_is_shut_for_own_work()) anchor_keep(block, size);
        return;
    }
    if (LIKELY(block)) count_allocation(worker, frame, block, size);
    worker_leave(worker);
}

struct worker *count_enter_and_free(const struct wrapper_frame *frame, void *block) {
    struct worker *worker = block && !sampled_passes_free(block) ? worker_enter(frame) : NULL;
    if (worker) count_free(worker, block, count_take(block));
    return worker;
}

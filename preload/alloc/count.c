#include "preload/alloc/count.h"

#include "preload/loader/modules.h"
#include "preload/unwind/check.h"

uint32_t count_walk(struct worker *worker, const struct wrapper_frame *frame, uintptr_t where,
                    uintptr_t value) {
    struct memo_key key = {where, value, self.context.word};
    uint32_t node = walk(&worker->walker, frame);
    uint32_t cell = stacks_cell(&profiler.heap, &worker->account, node, self.context);
    memos_add(&worker->memos, &key, frame, &worker->walker, cell);
    return cell;
}

void count_by_detour(struct worker *worker, const struct wrapper_frame *frame, void *block,
                     size_t size) {
    if (worker->detours & DETOUR_PADDED && size == worker->padded) size = worker->asked;
    worker->detours &= ~(unsigned)DETOUR_PADDED;
    uint32_t cell = count_cell(worker, frame);
    if (worker->detours & DETOUR_CHECK) check_stack(frame, cell);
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

void *count_and_leave(struct worker *worker, const struct wrapper_frame *frame, void *block,
                      size_t size) {
    if (!worker) return block;
    if (block) count_allocation(worker, frame, block, size);
    gate_leave(worker);
    return block;
}

struct worker *count_enter_and_free(const struct wrapper_frame *frame, void *block) {
    struct worker *worker = block ? gate_enter(frame) : NULL;
    if (worker) count_free(worker, block, count_take(block));
    return worker;
}

void count_resizing(struct worker *worker, const struct wrapper_frame *frame,
                    const struct resizing *resizing) {
    if (resizing->block || resizing->freed)
        count_free(worker, resizing->old, resizing->taken);
    else if (resizing->taken.cell)
        heap_enter_block(&profiler.heap, &worker->account, (uintptr_t)resizing->old,
                         resizing->taken);
    count_and_leave(worker, frame, resizing->block, resizing->size);
}

/* The usual case of count.h, for the commonest wrappers: an open gate, a stack that has a memo, a
 * block of this thread's own. It calls nothing that it must come back from, so it saves almost no
 * registers; anything else it hands over whole. */
#pragma once

#include "preload/heap/count.h"

/* Each finishes what quick_allocated began, leaves the gate and gives the block. */
void *quick_finish_in_cell(void *block, size_t size, uint32_t cell);
void *quick_finish_publishing(void *block);

/* Ends a wrapper that found the gate open, shut it, and has had `block` from the allocator. */
ALWAYS_INLINE void *quick_allocated(const struct wrapper_frame *frame, void *block, size_t size) {
    struct heap *heap = &profiler.heap;
    struct worker *worker = self.worker;
    block_entry *entry;
    if (UNLIKELY(worker->detours) ||
        !blockmap_quick_entry(&heap->blocks, (uintptr_t)block, size, &entry)) {
        count_and_leave(worker, frame, block, size);
        return block;
    }
    __builtin_prefetch(entry, 1); /* it is often cold, and the stack's check hides the wait */
    struct memo_key key = memos_key(&worker->memos, frame, self.context.word);
    uint32_t cell = (uint32_t)memos_find(&worker->memos, frame, &key);
    if (UNLIKELY(!cell))
        return quick_finish_in_cell(block, size, count_walk(worker, frame, key.where, key.value));
    if (!entry_put(entry, (uintptr_t)block, heap_block(heap, cell, size)))
        return quick_finish_in_cell(block, size, cell);
    if (UNLIKELY(heap_add(heap, &worker->account, cell, (uintptr_t)block, size, 1)))
        return quick_finish_publishing(block);
    gate_restore(worker->generation);
    return block;
}

/* The body of a wrapper whose real `call` gives a block of `size` bytes, once the gate is seen
 * open. */
#define RETURN_COUNTED_QUICKLY(call, size)                   \
    do {                                                     \
        gate_restore((uintptr_t)WRAPPER_FRAME());            \
        return quick_allocated(WRAPPER_FRAME(), call, size); \
    } while (0)

/* Counts a free, makes the real `call` and returns; or does nothing. Not for sampled mode. */
#define RETURN_IF_FREED_QUICKLY(call, block)                                              \
    do {                                                                                  \
        if (UNLIKELY(!gate_is_open())) break;                                             \
        uintptr_t gate = self.gate;                                                       \
        gate_restore((uintptr_t)__builtin_dwarf_cfa() - sizeof(struct wrapper_frame));    \
        bool counted =                                                                    \
            heap_free_quickly(&profiler.heap, &self.worker->account, (uintptr_t)(block)); \
        if (LIKELY(counted)) (call);                                                      \
        gate_restore(gate);                                                               \
        if (LIKELY(counted)) return;                                                      \
    } while (0)

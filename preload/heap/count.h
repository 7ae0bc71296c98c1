/* What the allocator's wrappers do around the real call. Each runs between worker_enter and
 * worker_leave, leaves errno alone, and uses under a kilobyte of stack. */
#pragma once

#include "preload/heap/sampled.h"
#include "preload/loader/next.h"

/* Set while an interpreter is followed, to what finds every cell. Stacks then get no ordinary memo,
 * so only count_walk has to ask. */
extern INTERNAL uint32_t (*_Atomic count_mixed_cell)(struct worker *worker,
                                                     const struct wrapper_frame *frame);

/* The rare halves of the functions below. */
uint32_t count_walk(struct worker *worker, const struct wrapper_frame *frame, uintptr_t where,
                    uintptr_t value);

struct block count_take_slowly(void *block);

ALWAYS_INLINE uint32_t count_cell(struct worker *worker, const struct wrapper_frame *frame) {
    struct memo_key key = memos_key(&worker->memos, frame, self.context.word);
    uint32_t cell = (uint32_t)memos_find(&worker->memos, frame, &key);
    return LIKELY(cell) ? cell : count_walk(worker, frame, key.where, key.value);
}

/* Must come before the real free or realloc: afterwards another thread may own the address. */
ALWAYS_INLINE struct block count_take(void *block) {
    struct block taken;
    if (LIKELY(blockmap_take_quickly(&profiler.heap.blocks, (uintptr_t)block, &taken)))
        return taken;
    return count_take_slowly(block);
}

ALWAYS_INLINE void count_free(struct worker *worker, void *block, struct block taken) {
    if (UNLIKELY(!taken.cell)) return;
    if (UNLIKELY(profiler.heap.sample_bytes))
        sampled_count_free(worker, block, taken);
    else
        heap_count_free(&profiler.heap, &worker->account, (uintptr_t)block, taken);
}

/* Ends a wrapper that allocates: counts the block, if there are both it and a worker, and leaves
 * the gate. It must be no tail call,
 * which would give up the frame. */
void count_and_leave(struct worker *worker, const struct wrapper_frame *frame, void *block,
                     size_t size);

/* Begins a wrapper that frees. After the real call it must leave the gate, if it has a worker. */
struct worker *count_enter_and_free(const struct wrapper_frame *frame, void *block);

/* After the real call that resizes a block: it is `gone`, or else the call failed and it stands. */
ALWAYS_INLINE void count_resized(struct worker *worker, void *old, struct block taken, bool gone) {
    if (LIKELY(gone))
        count_free(worker, old, taken);
    else if (taken.cell)
        heap_enter_block(&profiler.heap, &worker->account, (uintptr_t)old, taken);
}

/* The body of a wrapper whose real `call` gives a block of `size` bytes. */
#define RETURN_COUNTED(call, size)                               \
    do {                                                         \
        struct worker *worker = worker_enter(WRAPPER_FRAME());   \
        void *counted = (call);                                  \
        count_and_leave(worker, WRAPPER_FRAME(), counted, size); \
        return counted;                                          \
    } while (0)

/* The most that an operator new is taken to put before the block that it gives. */
enum { NEW_HEADER_MAX = 256 };

/* As RETURN_COUNTED, for an allocator's own operator new. That may run a new_handler or throw, so
 * the gate stays open; and if it calls another wrapper, the block has been counted or sampled
 * there. */
#define RETURN_COUNTED_NEW(frame, call, size)                                                      \
    do {                                                                                           \
        struct worker *before = self.worker;                                                       \
        int64_t allocs = before ? before->account.allocated[BLOCKS] : 0;                           \
        size_t until_sample = self.until_sample;                                                   \
        void *counted = (call);                                                                    \
        struct worker *worker = worker_enter(frame);                                               \
        bool seen = worker && (uintptr_t)counted - worker->account.last_block <= NEW_HEADER_MAX && \
                    (worker != before || worker->account.allocated[BLOCKS] != allocs);             \
        seen |= worker == before && self.until_sample != until_sample;                             \
        count_and_leave(worker, frame, seen ? NULL : counted, size);                               \
        return counted;                                                                            \
    } while (0)

/* The body of a wrapper whose real `call` frees `block`. */
#define COUNT_FREE(call, block)                                               \
    do {                                                                      \
        struct worker *worker = count_enter_and_free(WRAPPER_FRAME(), block); \
        (call);                                                               \
        if (worker) worker_leave(worker);                                     \
    } while (0)

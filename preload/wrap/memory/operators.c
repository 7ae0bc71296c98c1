/* The wrappers of C++'s new and delete. The C++ runtime builds its operators on malloc and free,
 * whose wrappers count; an allocator's own operators are counted here. The gate stays open during a
 * new, since that may run a new_handler or throw. */
#include "preload/heap/count.h"

/* The runtime asks malloc for at least a byte, and for a multiple of any alignment. */
static __attribute__((noinline)) void expect_padding(const struct wrapper_frame *frame, size_t size,
                                                     size_t alignment) {
    struct worker *worker = worker_enter(frame);
    if (!worker) return;
    worker->asked = size;
    worker->padded = size ? (size + alignment - 1) & ~(alignment - 1) : alignment;
    worker->detours |= DETOUR_PADDED;
    worker_leave(worker);
}

ALWAYS_INLINE void *allocate(const struct next_operator *real, enum alignment_argument aligned,
                             size_t size, uintptr_t second, uintptr_t third) {
    if (!real->direct) {
        size_t alignment = aligned ? second : 1;
        if (UNLIKELY(!size || size & (alignment - 1)))
            expect_padding(WRAPPER_FRAME(), size, alignment);
        return real->allocate(size, second, third);
    }
    RETURN_COUNTED_NEW(WRAPPER_FRAME(), real->allocate(size, second, third), size);
}

ALWAYS_INLINE void release(const struct next_operator *real, void *block, uintptr_t second,
                           uintptr_t third) {
    if (real->direct)
        COUNT_FREE(real->release(block, second, third), block);
    else
        real->release(block, second, third);
}

#define DEFINE_NEW(name, aligned)                                       \
    EXPORT void *name(size_t size, uintptr_t second, uintptr_t third) { \
        return allocate(&next.name, aligned, size, second, third);      \
    }

#define DEFINE_DELETE(name)                                            \
    EXPORT void name(void *block, uintptr_t second, uintptr_t third) { \
        release(&next.name, block, second, third);                     \
    }

NEW_OPERATORS(DEFINE_NEW)
DELETE_OPERATORS(DEFINE_DELETE)

/* The wrappers of jemalloc's own interface. */
#include "preload/heap/count.h"

EXPORT void *mallocx(size_t size, int flags) {
    RETURN_COUNTED(next.mallocx(size, flags), size);
}

EXPORT void *rallocx(void *old, size_t size, int flags) {
    struct worker *worker = worker_enter(WRAPPER_FRAME());
    if (!worker) return next.rallocx(old, size, flags);
    struct block taken = count_take(old);
    void *block = next.rallocx(old, size, flags);
    count_resized(worker, old, taken, block != NULL);
    count_and_leave(worker, WRAPPER_FRAME(), block, size);
    return block;
}

/* Resizes in place, to at least `size` and at best `extra` more. It gives the size that results. */
EXPORT size_t xallocx(void *block, size_t size, size_t extra, int flags) {
    struct worker *worker = worker_enter(WRAPPER_FRAME());
    if (!worker) return next.xallocx(block, size, extra, flags);
    struct block taken = count_take(block);
    size_t usable = next.xallocx(block, size, extra, flags);
    bool resized = usable >= size;
    count_resized(worker, block, taken, resized);
    count_and_leave(worker, WRAPPER_FRAME(), resized ? block : NULL,
                    usable - size < extra ? usable : size + extra);
    return usable;
}

EXPORT void dallocx(void *block, int flags) {
    COUNT_FREE(next.dallocx(block, flags), block);
}

EXPORT void sdallocx(void *block, size_t size, int flags) {
    COUNT_FREE(next.sdallocx(block, size, flags), block);
}

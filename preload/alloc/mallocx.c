/* The wrappers of jemalloc's own interface. */
#include "preload/alloc/count.h"

EXPORT void *mallocx(size_t size, int flags) {
    RETURN_COUNTED(next.mallocx(size, flags), size);
}

EXPORT void *rallocx(void *old, size_t size, int flags) {
    struct worker *worker = gate_enter(WRAPPER_FRAME());
    if (!worker) return next.rallocx(old, size, flags);
    struct resizing resizing = {old, count_take(old), .size = size};
    resizing.block = next.rallocx(old, size, flags);
    count_resizing(worker, WRAPPER_FRAME(), &resizing);
    return resizing.block;
}

/* Resizes in place, to at least `size` and at best `extra` more. It gives the size that results. */
EXPORT size_t xallocx(void *block, size_t size, size_t extra, int flags) {
    struct worker *worker = gate_enter(WRAPPER_FRAME());
    if (!worker) return next.xallocx(block, size, extra, flags);
    struct resizing resizing = {.old = block, .taken = count_take(block)};
    size_t usable = next.xallocx(block, size, extra, flags);
    if (usable >= size) {
        resizing.block = block;
        resizing.size = usable - size < extra ? usable : size + extra;
    }
    count_resizing(worker, WRAPPER_FRAME(), &resizing);
    return usable;
}

EXPORT void dallocx(void *block, int flags) {
    COUNT_FREE(next.dallocx(block, flags), block);
}

EXPORT void sdallocx(void *block, size_t size, int flags) {
    COUNT_FREE(next.sdallocx(block, size, flags), block);
}

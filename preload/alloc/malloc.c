/* The wrappers of the C allocator. */
#include "preload/alloc/count.h"
#include "preload/loader/own.h"

#include <string.h>

EXPORT void *malloc(size_t size) {
    struct worker *worker = gate_enter(WRAPPER_FRAME());
    if (UNLIKELY(!worker)) return own_allocate(size) ?: next.malloc(size);
    void *block = next.malloc(size);
    if (LIKELY(block)) count_allocation(worker, WRAPPER_FRAME(), block, size);
    gate_leave(worker);
    return block;
}

EXPORT void free(void *block) {
    if (UNLIKELY(!block || own_holds(block))) return;
    struct worker *worker = gate_enter(WRAPPER_FRAME());
    if (UNLIKELY(!worker)) {
        next.free(block);
        return;
    }
    count_free(worker, block, count_take(block));
    next.free(block);
    gate_leave(worker);
}

/* Too large for any allocator, if the product overflows. */
static size_t product(size_t count, size_t size) {
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

EXPORT void *calloc(size_t count, size_t size) {
    void *own = UNLIKELY(self.loading) ? own_allocate(product(count, size)) : NULL;
    if (own) return own;
    RETURN_COUNTED(next.calloc(count, size), count * size);
}

/* The loader may resize, for the program, what it first allocated for heaptag. */
static __attribute__((noinline)) void *resize_own(void *old, size_t size) {
    uintptr_t gate = gate_shut();
    void *block = own_allocate(size) ?: next.malloc(size);
    gate_restore(gate);
    if (block) memcpy(block, old, own_size(old) < size ? own_size(old) : size);
    return block;
}

#define RETURN_RESIZED(call, old, bytes)                                                       \
    do {                                                                                       \
        if (UNLIKELY(own_holds(old))) return resize_own(old, bytes);                           \
        struct worker *worker = gate_enter(WRAPPER_FRAME());                                   \
        if (UNLIKELY(!worker)) return call;                                                    \
        struct resizing resizing = {old, count_take(old), .size = (bytes), .freed = !(bytes)}; \
        resizing.block = call;                                                                 \
        count_resizing(worker, WRAPPER_FRAME(), &resizing);                                    \
        return resizing.block;                                                                 \
    } while (0)

EXPORT void *realloc(void *old, size_t size) {
    RETURN_RESIZED(next.realloc(old, size), old, size);
}

EXPORT void *reallocarray(void *old, size_t count, size_t size) {
    RETURN_RESIZED(next.reallocarray(old, count, size), old, product(count, size));
}

EXPORT int posix_memalign(void **block, size_t alignment, size_t size) {
    struct worker *worker = gate_enter(WRAPPER_FRAME());
    int error = next.posix_memalign(block, alignment, size);
    count_and_leave(worker, WRAPPER_FRAME(), error ? NULL : *block, size);
    return error;
}

EXPORT void *aligned_alloc(size_t alignment, size_t size) {
    RETURN_COUNTED(next.aligned_alloc(alignment, size), size);
}

EXPORT void *memalign(size_t alignment, size_t size) {
    RETURN_COUNTED(next.memalign(alignment, size), size);
}

EXPORT void *valloc(size_t size) {
    RETURN_COUNTED(next.valloc(size), size);
}

EXPORT void *pvalloc(size_t size) {
    RETURN_COUNTED(next.pvalloc(size), size);
}

EXPORT void free_sized(void *block, size_t size) {
    COUNT_FREE(next.free_sized(block, size), block);
}

EXPORT void free_aligned_sized(void *block, size_t alignment, size_t size) {
    COUNT_FREE(next.free_aligned_sized(block, alignment, size), block);
}

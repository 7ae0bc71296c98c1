/* The wrappers of the C allocator. */
#include "preload/alloc/count.h"
#include "preload/loader/own.h"

#include <string.h>

/* Each of the four commonest wrappers jumps either to the allocator or to the function that counts,
 * so that the way which samples nothing sets up no frame. */
#define COUNTING static __attribute__((noinline, hot))

COUNTING void *counting_malloc(size_t size) {
    struct worker *worker = gate_enter(WRAPPER_FRAME());
    if (UNLIKELY(!worker)) return own_allocate(size) ?: next.malloc(size);
    void *block = next.malloc(size);
    if (LIKELY(block)) count_allocation(worker, WRAPPER_FRAME(), block, size);
    gate_leave(worker);
    return block;
}

EXPORT void *malloc(size_t size) {
    return sampled_passes_allocation(size) ? next.malloc(size) : counting_malloc(size);
}

COUNTING void counting_free(void *block) {
    struct worker *worker = gate_enter(WRAPPER_FRAME());
    if (UNLIKELY(!worker)) {
        next.free(block);
        return;
    }
    count_free(worker, block, count_take(block));
    next.free(block);
    gate_leave(worker);
}

EXPORT void free(void *block) {
    if (UNLIKELY(!block || own_holds(block))) return;
    if (sampled_passes_free(block))
        next.free(block);
    else
        counting_free(block);
}

/* Too large for any allocator, if the product overflows. */
static size_t product(size_t count, size_t size) {
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

COUNTING void *counting_calloc(size_t count, size_t size) {
    void *own = UNLIKELY(self.loading) ? own_allocate(product(count, size)) : NULL;
    if (own) return own;
    RETURN_COUNTED(next.calloc(count, size), count * size);
}

EXPORT void *calloc(size_t count, size_t size) {
    return sampled_passes_allocation(product(count, size)) ? next.calloc(count, size)
                                                           : counting_calloc(count, size);
}

/* The loader may resize, for the program, what it first allocated for heaptag. */
static __attribute__((noinline)) void *resize_own(void *old, size_t size) {
    uintptr_t gate = gate_shut();
    void *block = own_allocate(size) ?: next.malloc(size);
    gate_restore(gate);
    if (block) memcpy(block, old, own_size(old) < size ? own_size(old) : size);
    return block;
}

COUNTING void *counting_realloc(void *old, size_t size) {
    struct worker *worker = gate_enter(WRAPPER_FRAME());
    if (UNLIKELY(!worker)) return next.realloc(old, size);
    struct block taken = old ? count_take(old) : (struct block){0};
    void *block = next.realloc(old, size);
    if (old) count_resized(worker, old, taken, block || !size);
    if (LIKELY(block)) count_allocation(worker, WRAPPER_FRAME(), block, size);
    gate_leave(worker);
    return block;
}

EXPORT void *realloc(void *old, size_t size) {
    if (UNLIKELY(own_holds(old))) return resize_own(old, size);
    return sampled_passes_free(old) && sampled_passes_allocation(size)
               ? next.realloc(old, size)
               : counting_realloc(old, size);
}

EXPORT void *reallocarray(void *old, size_t count, size_t size) {
    struct worker *worker = gate_enter(WRAPPER_FRAME());
    if (!worker) return next.reallocarray(old, count, size);
    struct block taken = count_take(old);
    void *block = next.reallocarray(old, count, size);
    count_resized(worker, old, taken, block || !product(count, size));
    count_and_leave(worker, WRAPPER_FRAME(), block, count * size);
    return block;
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

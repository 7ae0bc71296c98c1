/* The wrappers of the C allocator. */
#include "preload/heap/quick.h"
#include "preload/loader/dynamic.h"
#include "preload/loader/libc.h"

/* The commonest wrappers only choose a way and jump to it, so that each way sets up no more of a
 * frame than it needs: straight to the allocator when sampling, the quick way, or the general one.
 */
#define WAY static __attribute__((noinline, hot))

WAY void *quick_malloc(size_t size) {
    RETURN_COUNTED_QUICKLY(next.malloc(size), size);
}

WAY void *general_malloc(size_t size) {
    RETURN_COUNTED(next.malloc(size), size);
}

EXPORT __attribute__((hot)) void *malloc(size_t size) {
    if (UNLIKELY(!gate_is_open())) return general_malloc(size);
    return sampled_passes_allocation(size) ? next.malloc(size) : quick_malloc(size);
}

WAY void general_free(void *block) {
    COUNT_FREE(next.free(block), block);
}

WAY void counted_free(void *block) {
    RETURN_IF_FREED_QUICKLY(next.free(block), block);
    general_free(block);
}

EXPORT __attribute__((hot)) void free(void *block) {
    if (UNLIKELY(!block)) return;
    if (!profiler.heap.sample_bytes)
        counted_free(block);
    else if (LIKELY(sampled_passes_free(block)))
        next.free(block);
    else
        general_free(block);
}

/* Too large for any allocator, if the product overflows. */
static size_t product(size_t count, size_t size) {
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

WAY void *quick_calloc(size_t count, size_t size) {
    RETURN_COUNTED_QUICKLY(next.calloc(count, size), count * size);
}

WAY void *general_calloc(size_t count, size_t size) {
    RETURN_COUNTED(next.calloc(count, size), count * size);
}

EXPORT void *calloc(size_t count, size_t size) {
    if (UNLIKELY(!gate_is_open())) return general_calloc(count, size);
    return sampled_passes_allocation(product(count, size)) ? next.calloc(count, size)
                                                           : quick_calloc(count, size);
}

/* Some runtimes allocate only this way. */
WAY void *quick_realloc_of_null(size_t size) {
    RETURN_COUNTED_QUICKLY(next.realloc(NULL, size), size);
}

WAY void *quick_realloc(void *old, size_t size) {
    gate_restore((uintptr_t)WRAPPER_FRAME());
    struct block taken = count_take(old);
    void *block = next.realloc(old, size);
    count_resized(self.worker, old, taken, block || !size);
    return quick_allocated(WRAPPER_FRAME(), block, size);
}

WAY void *general_realloc(void *old, size_t size) {
    struct worker *worker = worker_enter(WRAPPER_FRAME());
    if (UNLIKELY(!worker)) return next.realloc(old, size);
    struct block taken = count_take(old);
    void *block = next.realloc(old, size);
    count_resized(worker, old, taken, block || !size);
    count_and_leave(worker, WRAPPER_FRAME(), block, size);
    return block;
}

EXPORT void *realloc(void *old, size_t size) {
    if (UNLIKELY(!gate_is_open())) return general_realloc(old, size);
    if ((!old || sampled_passes_free(old)) && sampled_passes_allocation(size))
        return next.realloc(old, size);
    return old ? quick_realloc(old, size) : quick_realloc_of_null(size);
}

EXPORT void *reallocarray(void *old, size_t count, size_t size) {
    struct worker *worker = worker_enter(WRAPPER_FRAME());
    if (!worker) return next.reallocarray(old, count, size);
    struct block taken = count_take(old);
    void *block = next.reallocarray(old, count, size);
    count_resized(worker, old, taken, block || !product(count, size));
    count_and_leave(worker, WRAPPER_FRAME(), block, count * size);
    return block;
}

EXPORT __attribute__((hot)) int posix_memalign(void **block, size_t alignment, size_t size) {
    struct worker *worker = worker_enter(WRAPPER_FRAME());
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

/* glibc writes to stderr with an arena locked, so a signal that breaks off the write has
 * interrupted the allocator. */
EXPORT void malloc_stats(void) {
    uintptr_t gate = gate_shut();
    NEXT(malloc_stats)();
    gate_restore(gate);
}

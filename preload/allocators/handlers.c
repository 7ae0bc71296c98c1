/* The commonest kinds of call, which stubs lead straight to. As in the wrapper of malloc, a handler
 * only chooses a way and jumps to it. */
#include "preload/allocators/calls.h"
#include "preload/heap/quick.h"

typedef void *original_function(size_t, size_t, size_t, size_t, size_t);

#define PARAMETERS                                                          \
    size_t first, size_t second, size_t third, size_t fourth, size_t fifth, \
        original_function *original
#define ARGUMENTS first, second, third, fourth, fifth, original
#define ORIGINAL() original(first, second, third, fourth, fifth)
#define WAY static __attribute__((noinline, hot))

/* For a call that sampling passes over. No function that it reaches may sample it again. */
WAY void *pass_over(PARAMETERS) {
    uintptr_t gate = self.gate;
    gate_restore((uintptr_t)WRAPPER_FRAME());
    void *block = ORIGINAL();
    gate_restore(gate);
    return block;
}

/* A product that overflows fails, so its value doesn't matter. */
#define DEFINE_ALLOCATE(name, size)                                        \
    WAY void *name##_quickly(PARAMETERS) {                                 \
        RETURN_COUNTED_QUICKLY(ORIGINAL(), size);                          \
    }                                                                      \
    WAY void *name##_generally(PARAMETERS) {                               \
        if (call_is_nested(WRAPPER_FRAME())) return ORIGINAL();            \
        RETURN_COUNTED(ORIGINAL(), size);                                  \
    }                                                                      \
    static void *name(PARAMETERS) {                                        \
        if (UNLIKELY(!gate_is_open())) return name##_generally(ARGUMENTS); \
        if (sampled_passes_allocation(size)) return pass_over(ARGUMENTS);  \
        return name##_quickly(ARGUMENTS);                                  \
    }

DEFINE_ALLOCATE(allocate_first, first)
DEFINE_ALLOCATE(allocate_second, second)
DEFINE_ALLOCATE(allocate_product, first *second)

static void *operator_new(PARAMETERS) {
    if (UNLIKELY(call_is_nested(WRAPPER_FRAME()))) return ORIGINAL();
    RETURN_COUNTED_NEW(WRAPPER_FRAME(), IN_NEW(ORIGINAL()), first);
}

WAY void release_generally(PARAMETERS) {
    struct worker *worker =
        call_is_nested(WRAPPER_FRAME()) ? NULL : call_count_free(WRAPPER_FRAME(), (void *)first);
    ORIGINAL();
    if (worker) worker_leave(worker);
}

WAY void release_quickly(PARAMETERS) {
    RETURN_IF_FREED_QUICKLY(ORIGINAL(), first);
    release_generally(ARGUMENTS);
}

static void release(PARAMETERS) {
    if (!profiler.heap.sample_bytes)
        release_quickly(ARGUMENTS);
    else if (LIKELY(sampled_passes_free((void *)first)))
        ORIGINAL();
    else
        release_generally(ARGUMENTS);
}

WAY void *resize_generally(PARAMETERS) {
    struct worker *worker = worker_enter(WRAPPER_FRAME());
    if (UNLIKELY(!worker)) return ORIGINAL();
    struct block taken = count_take((void *)first);
    void *block = ORIGINAL();
    count_resized(worker, (void *)first, taken, block || !second);
    count_and_leave(worker, WRAPPER_FRAME(), block, second);
    return block;
}

static void *resize(PARAMETERS) {
    if (!first) return allocate_second(ARGUMENTS);
    if (gate_is_open() && sampled_passes_free((void *)first) && sampled_passes_allocation(second))
        return pass_over(ARGUMENTS);
    return resize_generally(ARGUMENTS);
}

static void *inner(PARAMETERS) {
    if (UNLIKELY(!gate_is_shut())) calls_notice_inner();
    return ORIGINAL();
}

const void *handler_for(const struct allocator_function *function) {
    if (function->by_reference) return NULL;
    bool is_first = !function->count && function->size == 1;
    bool is_second = !function->count && function->size == 2;
    switch (function->action) {
    case ACTION_ALLOCATE:
        if (function->count == 1) return allocate_product;
        return is_first ? allocate_first : is_second ? allocate_second : NULL;
    case ACTION_NEW:
        return is_first ? operator_new : NULL;
    case ACTION_RESIZE:
        return is_second ? resize : NULL;
    case ACTION_FREE:
        return release;
    case ACTION_INNER:
        return inner;
    default:
        return NULL;
    }
}

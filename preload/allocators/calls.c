/* Any kind of call, by its row in the table of functions. The caller's registers are kept. */
#include "preload/allocators/calls.h"

#include "preload/hooks/patch.h"

#include <string.h>

struct call {
    const struct diversion *diversion;
    const struct allocator_function *function;
    const uintptr_t *arguments;
    const struct wrapper_frame *frame;
};

static _Atomic bool was_inlined, heap_was_unlisted;

static void record_limits(void) {
    if (was_inlined)
        profiler_limit(LIMIT_ALLOCATOR_PARTIAL, "inlined",
                       "the compiler put some of an allocator's functions into their callers, "
                       "where they are not counted; build the allocator without LTO");
    if (heap_was_unlisted)
        profiler_limit(LIMIT_ALLOCATOR_PARTIAL, "mi_heap_destroy",
                       "the linker left out mi_heap_visit_blocks, so the blocks that it freed "
                       "still count as live; link with -Wl,-u,mi_heap_visit_blocks");
}

static void notice(_Atomic bool *fact) {
    if (*fact || !profiler_may_act() || !LOAD_ACQUIRE(fork_page.generation)) return;
    *fact = true;
    record_limits();
}

void calls_notice_inner(void) {
    if (!gate_is_shut() && !self.in_new) notice(&was_inlined);
}

void calls_after_fork(void) {
    record_limits();
}

static void *call_original(const struct call *call) {
    typedef void *original_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                                    uintptr_t);
    const uintptr_t *words = call->arguments;
    return ((original_function *)call->diversion->route.original)(words[0], words[1], words[2],
                                                                  words[3], words[4], words[5]);
}

static uintptr_t argument(const struct call *call, unsigned number, uintptr_t otherwise) {
    return number ? call->arguments[number - 1] : otherwise;
}

/* Too large for any allocator, if the product overflows. */
static size_t bytes_asked(const struct call *call) {
    size_t bytes;
    return __builtin_mul_overflow(argument(call, call->function->count, 1),
                                  argument(call, call->function->size, 0), &bytes)
               ? SIZE_MAX
               : bytes;
}

static void *block_referred_to(const struct call *call) {
    return call->arguments[0] ? *(void **)call->arguments[0] : NULL;
}

/* What the call made, given its result. */
static struct made {
    void *block;
    size_t size;
} made_by(const struct call *call, void *result) {
    const struct allocator_function *function = call->function;
    struct made made = {result, bytes_asked(call)};
    if (function->by_reference)
        made.block = (int)(uintptr_t)result ? NULL : block_referred_to(call);
    if (function->action == ACTION_EXPAND_AT_LEAST) {
        size_t usable = (uintptr_t)result, extra = call->arguments[function->size];
        return (struct made){usable >= made.size ? (void *)call->arguments[0] : NULL,
                             usable - made.size < extra ? usable : made.size + extra};
    }
    if (!made.block || function->action != ACTION_COPY_TEXT) return made;
    return argument(call, function->block, 0) ? (struct made){0}
                                              : (struct made){made.block, strlen(made.block) + 1};
}

static void *allocate_or_resize(const struct call *call, struct worker *worker) {
    const struct allocator_function *function = call->function;
    void *old = NULL;
    if (function_frees(function))
        old = function->by_reference ? block_referred_to(call)
                                     : (void *)argument(call, function->block, 0);
    struct block taken = count_take(old);
    void *result = call_original(call);
    struct made made = made_by(call, result);
    count_resized(worker, old, taken,
                  made.block || function->action == ACTION_RESIZE_OR_FREE ||
                      (!made.size && function->action == ACTION_RESIZE));
    count_and_leave(worker, call->frame, made.block, made.size);
    return result;
}

/* A block that was to be aligned may have been given out from its first such address. */
static bool count_visited_free(const void *heap __attribute__((unused)),
                               const void *area __attribute__((unused)), void *start, size_t size,
                               void *worker) {
    for (uintptr_t at = (uintptr_t)start; at && at - (uintptr_t)start < size; at += at & -at) {
        struct block taken = count_take((void *)at);
        count_free(worker, (void *)at, taken);
        if (taken.cell) break;
    }
    return true;
}

static void count_heap_freed(const struct call *call, struct worker *worker) {
    bool (*visit_blocks)(uintptr_t heap, bool all, __typeof__(count_visited_free) *, void *) =
        call->diversion->details[DETAIL_HEAP_VISITOR];
    if (!visit_blocks)
        notice(&heap_was_unlisted);
    else if (call->arguments[0])
        visit_blocks(call->arguments[0], true, count_visited_free, worker);
}

struct worker *call_count_free(const struct wrapper_frame *frame, void *block) {
    struct worker *worker = block ? worker_enter(frame) : NULL;
    if (!worker) return NULL;
    struct block taken = count_take(block);
    count_free(worker, block, taken);
    if (taken.cell) return worker;
    worker_leave(worker);
    return NULL;
}

static void *count_call(const struct call *call) {
    enum action action = call->function->action;
    if (action == ACTION_INNER) calls_notice_inner();
    if (action == ACTION_INNER || call_is_nested(call->frame)) return call_original(call);
    if (action == ACTION_NEW)
        RETURN_COUNTED_NEW(call->frame, IN_NEW(call_original(call)), bytes_asked(call));
    if (action == ACTION_FREE) {
        struct worker *freer = call_count_free(call->frame, (void *)call->arguments[0]);
        call_original(call);
        if (freer) worker_leave(freer);
        return NULL;
    }
    struct worker *worker = worker_enter(call->frame);
    if (!worker) return call_original(call);
    if (action < ACTION_FREE) return allocate_or_resize(call, worker);
    if (action == ACTION_DESTROY_HEAP) count_heap_freed(call, worker);
    void *result = call_original(call);
    worker_leave(worker);
    return result;
}

void diversion_call(struct trampoline_frame *frame) {
    const struct diversion *diversion = (const struct diversion *)frame->hook;
    struct call call = {diversion, diversion->details[DETAIL_FUNCTION], frame->registers,
                        (const struct wrapper_frame *)&frame->frame_pointer};
    void *result = count_call(&call);
    enum action action = call.function->action;
    if (action != ACTION_FREE && action != ACTION_DESTROY_HEAP)
        frame->registers[REGISTER_RESULT] = (uintptr_t)result;
}

/* CPython 3.10 to 3.14 as an interpreter. A thread reads only its own frames, which no other thread
 * changes, so it needs no GIL. */
#include "preload/loader/dynamic.h"
#include "preload/scripts/python/code.h"
#include "preload/scripts/python/objects.h"
#include "preload/scripts/python/soundness.h"
#include "preload/state/profiler.h"

static LASTING struct {
    const char *(*this_thread)(void);
    int (*is_finalizing)(void);
    const void *code_type;
    void (*free_code)(void *code);
} python;

/* A code object's address is used again once it is freed. So frees are counted, by a hash of the
 * address, and the count is part of every digest. */
enum { FREES_BITS = 12 };
static _Atomic uint32_t frees[1 << FREES_BITS];

ALWAYS_INLINE _Atomic uint32_t *frees_of(const void *code) {
    return &frees[hash_word((uintptr_t)code) >> (64 - FREES_BITS)];
}

static void free_code(void *code) {
    ++*frees_of(code);
    python.free_code(code);
}

ALWAYS_INLINE uint64_t add_call(uint64_t digest, const char *frame) {
    const char *code = python_code_of(frame);
    uint64_t position = (uintptr_t)python_pointer(frame, python_layout.frame_position);
    position ^= (uint64_t)(uint8_t)frame[python_layout.frame_mark] << 56;
    return digest_add_pair(digest, position,
                           (uintptr_t)code + hash_word(LOAD_RELAXED(*frees_of(code))));
}

static uint64_t digest_call(const char *frame) {
    return digest_add(add_call(0, frame), 0);
}

static uint64_t digest_stack(const char *frame) {
    uint64_t digest = 0;
    for (unsigned left = STACK_MAX_CALLS; frame && left; left--) {
        digest = add_call(digest, frame);
        frame = python_pointer(frame, python_layout.frame_previous);
    }
    return digest;
}

static bool is_ending(void) {
    return python.is_finalizing();
}

/* Until 3.11 an anchor is a _PyCFrame. Later it is the next marker, which is found only if needed.
 */
static struct script_cursor innermost(bool attached) {
    const struct python_layout *layout = &python_layout;
    struct script_cursor cursor = {0};
    if (!attached && is_ending()) return cursor;
    const char *thread = python.this_thread();
    if (UNLIKELY(!thread)) {
        python_objects_refresh();
        return cursor;
    }
    const char *cframe =
        layout->thread_cframe ? python_pointer(thread, layout->thread_cframe) : NULL;
    if (layout->thread_frame) cursor.frame = python_pointer(thread, layout->thread_frame);
    /* The thread's state may have been freed meanwhile, and then those words mean nothing. */
    atomic_thread_fence(memory_order_acquire);
    if (!attached && is_ending()) return (struct script_cursor){0};
    if (!layout->thread_frame && cframe)
        cursor.frame = python_pointer(cframe, layout->cframe_frame);
    if (layout->minor < 12) cursor.anchor = (uintptr_t)cframe;
    return cursor;
}

static uintptr_t anchor(struct script_cursor *cursor) {
    if (python_layout.minor >= 12 && !cursor->anchor) {
        const char *frame = cursor->frame;
        while (frame && !python_frame_is_marker(frame))
            frame = python_pointer(frame, python_layout.frame_previous);
        cursor->anchor = (uintptr_t)frame;
    }
    return cursor->anchor;
}

static void advance(struct script_cursor *cursor) {
    const struct python_layout *layout = &python_layout;
    if (python_frame_is_marker(cursor->frame))
        cursor->anchor = 0;
    else if (cursor->anchor &&
             (layout->minor == 10 || (layout->minor == 11 && cursor->frame[layout->frame_mark])))
        cursor->anchor =
            (uintptr_t)python_pointer((const char *)cursor->anchor, layout->cframe_previous);
    cursor->frame = python_pointer(cursor->frame, layout->frame_previous);
}

static struct script_cursor innermost_interrupted(void) {
    const struct script_cursor none = {0};
    struct script_cursor cursor = !is_ending() && python.this_thread() ? innermost(false) : none;
    return python_frames_are_sound(cursor, python.code_type, advance) ? cursor : none;
}

static bool describe(const char *frame, struct script_place *place) {
    return python_describe(frame, python.code_type, place);
}

static bool adopt(const struct link_map *module) {
    if (!python_layout_find(module)) return false;
    python.this_thread = dynamic_address(module, "PyGILState_GetThisThreadState");
    python.is_finalizing =
        dynamic_address(module, python_layout.minor < 13 ? "_Py_IsFinalizing" : "Py_IsFinalizing");
    if (!python.this_thread || !python.is_finalizing) {
        profiler_limit(LIMIT_INTERPRETER_UNKNOWN, "Python",
                       "it doesn't export its API, so stacks have only native calls");
        return false;
    }
    char *type = python_variable(module, "PyCode_Type");
    void (**destructor)(void *) =
        (void (**)(void *))(type + python_layout.object_size + TYPE_DEALLOC);
    python.code_type = type;
    if (*destructor != free_code) python.free_code = *destructor;
    __atomic_store_n(destructor, free_code, __ATOMIC_RELEASE);
    /* Without the GIL no object comes from malloc, and each arena is a gigabyte. */
    if (profiler.settings.python == PYTHON_OBJECTS || python_layout.free_threaded)
        python_objects_open(module);
    return true;
}

const struct interpreter python_interpreter = {
    .symbol = "_PyEval_EvalFrameDefault",
    .adopt = adopt,
    .release = python_objects_close,
    .innermost = innermost,
    .innermost_interrupted = innermost_interrupted,
    .anchor = anchor,
    .advance = advance,
    .digest_call = digest_call,
    .digest_stack = digest_stack,
    .describe = describe,
    .is_ending = is_ending,
};

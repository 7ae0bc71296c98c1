#include "preload/unwind/walk.h"

#include "preload/loader/versions.h"
#include "preload/state/profiler.h"
#include "preload/unwind/frame_pointers.h"
#include "preload/unwind/steps.h"
#include "tagger/base/os.h"
#include "tagger/heap/budget.h"

extern void *__libc_stack_end; /* NOLINT(bugprone-reserved-identifier): the loader's */

/* Further than this below the top, a stack pointer is taken to be on some other stack. */
enum { OWN_STACK_MAX = 64 << 20 };

/* The same for threads but the first. Below a stack with no guard, other memory may lie that is
 * readable now and unmapped later, so this is no more than the smallest such stack. */
static _Atomic size_t thread_stack_max = OWN_STACK_MAX;
static pthread_t first_thread;

void walker_open(struct walker *walker) {
    walker->stack_top = walker->stack_low = 0;
    walker->stack_low_is_final = false;
    walker->last_depth = 0;
}

void walker_note_first_thread(void) {
    if (!profiler.attached) first_thread = pthread_self();
}

void walker_expect_thread(const pthread_attr_t *attributes) {
    size_t guard, size, given_size;
    void *given;
    if (!attributes || pthread_attr_getguardsize(attributes, &guard) ||
        pthread_attr_getstacksize(attributes, &size) ||
        pthread_attr_getstack(attributes, &given, &given_size))
        return;
    /* libc keeps the end of a stack that the program gives, and NULL if it gives none. */
    if (guard && !((uintptr_t)given + given_size)) return;
    /* The thread's descriptor lies within two pages of the end. */
    size = size > 2 * PAGE_BYTES ? size - 2 * PAGE_BYTES : 0;
    size_t known = LOAD_RELAXED(thread_stack_max);
    while (size < known && !atomic_compare_exchange_weak(&thread_stack_max, &known, size)) continue;
}

/* A stack is whatever can be read below its top, down to the guard. libc puts a thread's descriptor
 * at that top. Asking pthread_getattr_np instead would allocate, and deadlock if that is the
 * function that is allocating. */
static void extend_own_stack(struct walker *walker, uintptr_t pointer) {
    /* An attach may have come in on any thread. */
    if (!first_thread && (uintptr_t)__libc_stack_end - pointer <= OWN_STACK_MAX)
        first_thread = pthread_self();
    bool is_first = pthread_equal(pthread_self(), first_thread);
    uintptr_t top = is_first ? (uintptr_t)__libc_stack_end : pthread_self();
    if (!walker->stack_top) {
        walker->stack_low = page_of(top);
        walker->stack_top = page_of(top) + PAGE_BYTES;
    }
    if (top - pointer > (is_first ? OWN_STACK_MAX : LOAD_RELAXED(thread_stack_max))) return;
    while (pointer < walker->stack_low && !walker->stack_low_is_final) {
        if (os_can_read(walker->stack_low - PAGE_BYTES))
            walker->stack_low -= PAGE_BYTES;
        else
            walker->stack_low_is_final = true;
    }
}

ALWAYS_INLINE bool is_on_own_stack(const struct walker *walker, uintptr_t address) {
    return address - walker->stack_low < walker->stack_top - walker->stack_low;
}

bool walker_can_read(struct walker *walker, uintptr_t pointer, uintptr_t page) {
    if (walker && (pointer < walker->stack_low || !walker->stack_top))
        extend_own_stack(walker, pointer);
    return (walker && is_on_own_stack(walker, page)) || os_can_read(page);
}

ALWAYS_INLINE bool read_word(struct walker *walker, uintptr_t address, uintptr_t *value) {
    if (UNLIKELY(address % sizeof *value)) return false;
    if (UNLIKELY(!is_on_own_stack(walker, address))) {
        if (page_of(address) != walker->readable_page && !os_can_read(page_of(address)))
            return false;
        walker->readable_page = page_of(address);
        walker->strayed = true;
    }
    *value = *(const uintptr_t *)address;
    intptr_t offset = (intptr_t)(address - walker->frame);
    walker->unlisted |= offset != (int32_t)offset || offset == READING_END;
    walker->readings[walker->reading_count++] = (struct reading){(int32_t)offset, *value};
    return true;
}

struct position {
    uintptr_t address; /* inside the call */
    uintptr_t stack;
    uintptr_t frame;
    uintptr_t frame_saved_at; /* if set, `frame` is still to be read from there */
};

/* The frame pointer is read only when a rule uses it: elsewhere it is just another register, and
 * depending on it would make every stack look new. */
static bool load_frame(struct walker *walker, struct position *at) {
    uintptr_t saved_at = at->frame_saved_at;
    at->frame_saved_at = 0;
    return !saved_at || read_word(walker, saved_at, &at->frame);
}

static bool step_out(struct walker *walker, struct position *at, struct frame_rule rule) {
    if ((rule.caller_base == BASE_FRAME || rule.return_base == BASE_FRAME ||
         rule.saved_frame_base == BASE_FRAME) &&
        !load_frame(walker, at))
        return false;
    uintptr_t bases[] = {[BASE_STACK] = at->stack, [BASE_FRAME] = at->frame, [BASE_CALLER] = 0};
    uintptr_t caller = bases[rule.caller_base] + (uintptr_t)rule.caller_offset;
    if (rule.caller_is_loaded && !read_word(walker, caller, &caller)) return false;
    /* Only a signal frame keeps both in itself. It may lead to another stack, and to an instruction
     * that was interrupted, not to one after a call. */
    bool signal = rule.caller_is_loaded && rule.return_base == BASE_STACK;
    if (caller <= at->stack && !signal) return false;
    walker->interrupted |= signal;
    bases[BASE_CALLER] = caller;
    if (!read_word(walker, bases[rule.return_base] + (uintptr_t)rule.return_offset, &at->address))
        return false;
    at->address -= !signal;
    at->stack = caller;
    if (rule.saved_frame_base != BASE_NONE)
        at->frame_saved_at = bases[rule.saved_frame_base] + (uintptr_t)rule.saved_frame_offset;
    return true;
}

/* Only within the thread's own stack, whose bounds are known. */
static __attribute__((noinline)) bool
step_by_frame_pointer(struct walker *walker, struct position *at, struct frame_rule rule) {
    uintptr_t address = at->address;
    if (!is_on_own_stack(walker, at->stack) || !load_frame(walker, at) || at->frame < at->stack ||
        !is_on_own_stack(walker, at->frame + sizeof(struct wrapper_frame) - 1) ||
        !step_out(walker, at, rule) || !frame_pointers_may_return(address, at->address + 1))
        return false;
    profiler_limit(LIMIT_FRAME_POINTERS, NULL,
                   "some stacks follow frame pointers through code with no unwind information, and "
                   "may lack a function that keeps none");
    return true;
}

void walker_note_cut(void) {
    profiler_limit(LIMIT_STACK_CUT, NULL, "some stacks were cut to their innermost 512 calls");
}

static __attribute__((noinline)) void note_early_end(void) {
    profiler_limit(LIMIT_STACK_UNKNOWN, NULL,
                   "some stacks end early, at code with no unwind information, such as a JIT's or "
                   "the start of a coroutine");
}

/* The first call outside the runtime, which is the one that gives the default tag. */
static bool is_calling_site(uint32_t call) {
    const struct ledger_view *view = &profiler.heap.ledger.view;
    uint16_t module = call < CALL_UNRECORDED ? view->calls[call].module : 0;
    return module && !view->modules[module].runtime;
}

/* Gives `size`. If the last frame at this place had that size too, the processor need not wait for
 * it, and looks up several frames' rules at once. */
ALWAYS_INLINE uintptr_t foreseen(struct walker *walker, uintptr_t stack, int32_t size) {
    int32_t *last = &walker->frame_sizes[stack / (2 * sizeof stack) % FRAME_SIZES];
    int32_t guess = *last, hidden = guess;
    SETTLE(hidden);
    if (UNLIKELY(hidden != size)) *last = guess = size;
    return (uintptr_t)guess;
}

/* Does what gather_calls would, several times as fast, for as long as the frames are plain, known
 * and on the thread's own stack. */
static void gather_plain_calls(struct walker *walker, struct position *at) {
    struct step_table *table = LOAD_ACQUIRE(step_table);
    uintptr_t frame = walker->frame, top = walker->stack_top;
    uintptr_t address = at->address, stack = at->stack, saved_at = at->frame_saved_at;
    if (!is_on_own_stack(walker, frame) || stack <= frame + READING_END || stack % sizeof stack)
        return;
    struct reading *reading = &walker->readings[walker->reading_count];
    size_t depth = walker->depth;
    while (depth < STACK_MAX_CALLS && reading < &walker->readings[READINGS_MAX - 3]) {
        const struct step *step = steps_row(table, address);
        uint32_t call = LOAD_ACQUIRE(step->call);
        uintptr_t caller = stack + foreseen(walker, stack, step->rule.caller_offset);
        if (!call || call >= CALL_UNRECORDED || LOAD_RELAXED(step->address) != address ||
            !step->rule.is_plain || caller > top)
            break;
        uintptr_t return_address = ((const uintptr_t *)caller)[-1];
        *reading++ = (struct reading){(int32_t)(caller - sizeof caller - frame), return_address};
        walker->calls[depth] = call;
        walker->ends[depth++] = (uint32_t)(caller - frame);
        uintptr_t newly_saved_at = caller + (uintptr_t)step->rule.saved_frame_offset;
        saved_at = step->rule.saved_frame_base == BASE_NONE ? saved_at : newly_saved_at;
        address = return_address - 1;
        stack = caller;
    }
    walker->depth = (unsigned)depth;
    walker->reading_count = (unsigned)(reading - walker->readings);
    *at = (struct position){address, stack, at->frame, saved_at};
}

/* True if it reaches the stack's base. */
static bool gather_calls(struct walker *walker, const struct wrapper_frame *frame) {
    struct position at = {
        .address = frame->return_address - 1,
        .stack = (uintptr_t)(frame + 1),
        .frame_saved_at = (uintptr_t)&frame->frame_pointer,
    };
    bool genuine = true; /* every return address so far was left by a call */
    walker->genuine_end = at.stack;
    bool callers_only = profiler.settings.stacks == STACKS_CALLER;
    for (;;) {
        if (!callers_only) gather_plain_calls(walker, &at);
        /* The return address just read may be the first word beyond a hand-made stack. */
        if (genuine && walker->reading_count) walker->genuine_end = at.stack - sizeof(uintptr_t);
        /* Some runtimes end a stack with a return address of zero. */
        if (at.address + 1 <= 1) break;
        unsigned depth = walker->depth;
        if (depth == STACK_MAX_CALLS || walker->reading_count + 3 > READINGS_MAX) {
            walker_note_cut();
            return false;
        }
        const struct step *step = steps_find(at.address);
        uint32_t call = LOAD_RELAXED(step->call);
        walker->calls[depth] = call == CALL_UNRECORDED ? 0 : call;
        walker->ends[depth] = 0;
        walker->depth += call != CALL_OWN;
        if (step->rule.caller_base == BASE_NONE && step->rule.return_base != BASE_NONE) break;
        if (callers_only && is_calling_site(call)) return false;
        walker->plain &= step->rule.is_plain;
        if (step->rule.caller_base == BASE_NONE ||
            !(UNLIKELY(step->rule.by_frame_pointer) ? step_by_frame_pointer(walker, &at, step->rule)
                                                    : step_out(walker, &at, step->rule))) {
            note_early_end();
            return false;
        }
        walker->ends[depth] = (uint32_t)(at.stack - (uintptr_t)frame);
        genuine &= step->rule.returns_into_function;
    }
    return true;
}

bool walker_readings_last(const struct walker *walker) {
    if (walker->unlisted) return false;
    uintptr_t last_page = page_of(walker->genuine_end - 1);
    for (unsigned i = 0; walker->strayed && i < walker->reading_count; i++) {
        uintptr_t address = walker->frame + (uintptr_t)walker->readings[i].offset;
        if (!is_on_own_stack(walker, address) &&
            (address < walker->frame || page_of(address) > last_page))
            return false;
    }
    return true;
}

void walker_gather(struct walker *walker, const struct wrapper_frame *frame) {
    if ((uintptr_t)frame < walker->stack_low || !walker->stack_top)
        extend_own_stack(walker, (uintptr_t)frame);
    walker->frame = (uintptr_t)frame;
    walker->readable_page = page_of(walker->frame);
    walker->reading_count = walker->depth = 0;
    walker->interrupted = walker->strayed = walker->unlisted = false;
    walker->plain = true;
    walker->whole = gather_calls(walker, frame);
}

uint32_t walker_node(struct walker *walker, const uint32_t *calls, unsigned depth) {
    /* The outer calls are mostly those of the last stack, whose nodes are known. */
    unsigned same = 0;
    while (same < depth && same < walker->last_depth &&
           walker->last[same].call == calls[depth - 1 - same])
        same++;
    uint32_t node = same ? walker->last[same - 1].node : 0;
    for (walker->last_depth = same; same < depth; same++) {
        uint32_t call = calls[depth - 1 - same];
        node = stacks_node(&profiler.heap, node, call);
        walker->last[same].call = call;
        walker->last[same].node = node;
    }
    walker->last_depth = depth;
    return node;
}

uint32_t walker_cell(struct walker *walker, const struct account *account, uint32_t *calls,
                     unsigned depth) {
    struct heap *heap = &profiler.heap;
    if (UNLIKELY(budget_is_tight(heap)))
        return budget_cell(heap, account, calls, depth, self.context);
    return stacks_cell(heap, account, walker_node(walker, calls, depth), self.context);
}

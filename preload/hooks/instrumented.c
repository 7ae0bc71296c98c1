#include "preload/hooks/instrumented.h"

#include "preload/loader/dynamic.h"
#include "preload/workers/enter.h"

enum { INSTRUMENTED_MODULES_MAX = 256, INSTRUMENTED_DEPTH_MAX = 128 };

/* An instrumented function has no frame of ours, so its thread's worker holds this. */
struct instrumented_call {
    const struct rule_hook *hook;
    uintptr_t frame; /* shared by the functions that are inlined into one */
    uintptr_t stack; /* what its scopes were given */
    struct open_call open;
};

/* NOLINTBEGIN(bugprone-reserved-identifier): the compiler's names */
EXPORT void __cyg_profile_func_enter(void *function, void *caller);
EXPORT void __cyg_profile_func_exit(void *function, void *caller);
/* NOLINTEND(bugprone-reserved-identifier) */

static struct {
    struct rule_hook *hooks; /* by address */
    size_t count;
    uintptr_t first;
    _Atomic uintptr_t span; /* released last; 0 for a free row */
} modules[INSTRUMENTED_MODULES_MAX];
static _Atomic size_t module_count;

static bool is_programs_own[ANNOUNCEMENTS];
static bool unheard; /* one of those could not be patched */

static _Thread_local struct {
    unsigned depth;
    unsigned too_deep; /* open calls beyond those that there is room for */
    uint32_t forks;
} thread;

void instrumented_expect(enum announcement what, bool patched) {
    is_programs_own[what] = true;
    unheard |= !patched;
}

void instrumented_attach(struct plan *plans, struct rule_hook *hooks, size_t count) {
    size_t row = 0;
    while (row < module_count && modules[row].span) row++;
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        if (plans[i].refusal || !plans[i].reports_itself) continue;
        if (unheard || row == INSTRUMENTED_MODULES_MAX)
            plans[i].refusal = unheard ? REFUSED_TRACED : REFUSED_NO_ROOM;
        else
            any = hooks[i].reports_itself = true;
    }
    if (!any) return;
    modules[row].hooks = hooks;
    modules[row].count = count;
    modules[row].first = hooks->function;
    STORE_RELEASE(modules[row].span, hooks[count - 1].function - hooks->function + 1);
    if (row == module_count) module_count++;
}

void instrumented_detach(const struct rule_hook *hooks) {
    for (size_t row = 0; row < module_count; row++)
        if (modules[row].hooks == hooks) modules[row].span = 0;
}

static struct rule_hook *search(struct rule_hook *hooks, size_t count, uintptr_t function) {
    while (count > 1) {
        size_t half = count / 2;
        if (hooks[half].function <= function) hooks += half;
        count -= half;
    }
    return hooks->function == function && hooks->reports_itself ? hooks : NULL;
}

/* A function that is running keeps its module loaded, and so its row in place. */
ALWAYS_INLINE struct rule_hook *hook_of(uintptr_t function) {
    for (size_t row = LOAD_ACQUIRE(module_count); row-- > 0;) {
        uintptr_t span = LOAD_ACQUIRE(modules[row].span);
        if (function - modules[row].first < span)
            return search(modules[row].hooks, modules[row].count, function);
    }
    return NULL;
}

static struct instrumented_call *open_calls(void) {
    if (thread.forks != profiler.forks) thread.depth = thread.too_deep = 0;
    thread.forks = profiler.forks;
    if (self.worker && self.forks == profiler.forks && self.worker->instrumented)
        return self.worker->instrumented;
    uintptr_t gate = gate_shut();
    struct worker *worker = worker_of_self();
    if (worker && !worker->instrumented)
        worker->instrumented = os_map(INSTRUMENTED_DEPTH_MAX * sizeof *worker->instrumented);
    gate_restore(gate);
    return worker ? worker->instrumented : NULL;
}

static void enter(struct instrumented_call *calls, struct rule_hook *hook, uintptr_t frame) {
    /* Calls whose frames are gone were left by longjmp. */
    for (; thread.depth && calls[thread.depth - 1].frame < frame; thread.depth--)
        thread.too_deep = 0;
    if (thread.depth == INSTRUMENTED_DEPTH_MAX) {
        thread.too_deep++;
        call_count(hook);
        return;
    }
    struct instrumented_call *call = &calls[thread.depth];
    *call = (struct instrumented_call){.hook = hook, .frame = frame, .stack = frame};
    if (thread.depth++) {
        const struct instrumented_call *outer = call - 1;
        uintptr_t below = outer->stack - outer->open.scope_count - (outer->open.request != 0);
        if (below < frame) call->stack = below;
    }
    call_open(hook, &call->open, call->stack);
}

static void leave(struct instrumented_call *calls, const struct rule_hook *hook) {
    if (thread.too_deep) {
        thread.too_deep--;
        return;
    }
    for (unsigned depth = thread.depth; depth-- > 0;) {
        if (calls[depth].hook != hook) continue;
        thread.depth = depth;
        call_close(&calls[depth].open, true);
        return;
    }
}

static void hear(enum announcement what, struct rule_hook *hook, uintptr_t caller_stack) {
    struct instrumented_call *calls = open_calls();
    if (calls && what == ANNOUNCES_ENTRY) enter(calls, hook, caller_stack);
    if (calls && what == ANNOUNCES_EXIT) leave(calls, hook);
}

void instrumented_hear(enum announcement what, uintptr_t function, uintptr_t caller_stack) {
    struct rule_hook *hook = hook_of(function);
    if (hook) hear(what, hook, caller_stack);
}

static __attribute__((noinline)) void notice(enum announcement what, struct rule_hook *hook,
                                             uintptr_t caller_stack) {
    /* The program's own may pass its calls on. */
    if (is_programs_own[what] || !call_work_begin(__builtin_frame_address(0))) return;
    hear(what, hook, caller_stack);
    call_work_end();
}

void __cyg_profile_func_enter(void *function, void *caller) {
    struct rule_hook *hook = hook_of((uintptr_t)function);
    if (hook) notice(ANNOUNCES_ENTRY, hook, (uintptr_t)(WRAPPER_FRAME() + 1));
    NEXT(__cyg_profile_func_enter)(function, caller);
}

void __cyg_profile_func_exit(void *function, void *caller) {
    struct rule_hook *hook = hook_of((uintptr_t)function);
    if (hook) notice(ANNOUNCES_EXIT, hook, 0);
    NEXT(__cyg_profile_func_exit)(function, caller);
}

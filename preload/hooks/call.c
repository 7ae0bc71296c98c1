#include "preload/hooks/call.h"

#include "preload/hooks/arguments.h"
#include "preload/hooks/builtin.h"
#include "preload/hooks/hooks.h"
#include "preload/hooks/instrumented.h"
#include "preload/hooks/notes.h"
#include "preload/loader/dynamic.h"
#include "preload/workers/enter.h"

_Static_assert(sizeof(struct open_call) <= TRAMPOLINE_STATE_BYTES, "it lies in the frame");

ALWAYS_INLINE bool work_begin(const void *frame) {
    /* Work for a hook that is still running has a higher stack address than this call. If it has
     * not, a signal handler jumped out of it. */
    if (UNLIKELY((uintptr_t)frame < self.hook_work)) return false;
    if (UNLIKELY(!gate_is_open()) &&
        (lock_any_held() || (gate_is_shut() && !worker_reopen_gate((uintptr_t)frame))))
        return false;
    self.hook_work = (uintptr_t)frame;
    atomic_signal_fence(memory_order_seq_cst);
    if (profiler_ready()) return true;
    self.hook_work = 0;
    return false;
}

bool call_work_begin(const void *frame) {
    return work_begin(frame);
}

void call_work_end(void) {
    atomic_signal_fence(memory_order_seq_cst);
    self.hook_work = 0;
}

/* Makes a hook's entries at its first call. Threads that race here write the same values. */
static __attribute__((noinline)) void fire_first(struct rule_hook *hook) {
    static const struct {
        enum rule_kind rule;
        enum entry_kind entry;
    } nesting[HOOK_SCOPES_MAX] = {
        {RULE_PHASE, ENTRY_PHASE}, {RULE_ENDPOINT, ENTRY_ENDPOINT}, {RULE_TIMER, ENTRY_TIMER},
        {RULE_SPAN, ENTRY_SPAN},   {RULE_HOSTCALL, ENTRY_HOSTCALL},
    };
    const char *name = notes_fire(hook->note);
    uint8_t count = 0;
    for (size_t i = 0; i < HOOK_SCOPES_MAX; i++)
        if (hook->kinds & RULE_BIT(nesting[i].rule))
            hook->entries[count++] =
                scopes_entry(nesting[i].entry, name,
                             nesting[i].rule == RULE_HOSTCALL ? CLASS_OTHER : CLASS_NONE);
    hook->entry_count = count;
    if (hook->kinds & RULE_BIT(RULE_REQUEST))
        hook->request_name = scopes_entry(ENTRY_LABEL, name, CLASS_NONE);
    if (count == 1 && !(hook->kinds & (RULE_BIT(RULE_REQUEST) | RULE_BIT(RULE_FRAME))))
        STORE_RELEASE(hook->route.lone_entry, hook->entries[0]);
    STORE_RELEASE(hook->fired, true);
}

ALWAYS_INLINE bool open_scopes(struct rule_hook *hook, struct open_call *call, uintptr_t stack) {
    if (UNLIKELY(!LOAD_ACQUIRE(hook->fired))) fire_first(hook);
    call->ends_frame = hook->kinds & RULE_BIT(RULE_FRAME);
    call->request = 0;
    if (hook->kinds & RULE_BIT(RULE_REQUEST))
        call->request = requests_begin(hook->request_name, stack--, 0);
    uint64_t opened = call->request | call->ends_frame;
    call->scope_count = hook->entry_count;
    for (unsigned i = 0; i < call->scope_count; i++)
        opened |= call->scopes[i] = scopes_enter(hook->entries[i], stack - i);
    return opened != 0;
}

bool call_open(struct rule_hook *hook, struct open_call *call, uintptr_t stack) {
    return open_scopes(hook, call, stack);
}

inline void call_close(const struct open_call *call, bool returned) {
    for (unsigned i = call->scope_count; i-- > 0;) scopes_leave(call->scopes[i], NULL);
    if (call->request) requests_end(call->request);
    if (call->ends_frame && returned) frames_end();
}

void call_count(struct rule_hook *hook) {
    if (!LOAD_ACQUIRE(hook->fired)) fire_first(hook);
    for (unsigned i = 0; i < hook->entry_count; i++) scopes_count(hook->entries[i], 0, NULL);
}

static long bytes_to_copy(const struct trampoline_frame *frame, long guess) {
    if (guess <= ARGUMENTS_LEAST || frame->return_address <= 1) return guess;
    uintptr_t gate = gate_shut();
    const struct step *caller = steps_find(frame->return_address - 1);
    gate_restore(gate);
    return arguments_within(frame, caller, guess);
}

/* A call may be so near the top of a coroutine's stack that there is less than this to copy. */
static __attribute__((noinline)) long readable_bytes(const char *arguments, long wanted) {
    uintptr_t start = (uintptr_t)arguments;
    bool has_worker = self.worker && self.forks == profiler.forks;
    uintptr_t page = whole_pages(start);
    for (; page < start + (uintptr_t)wanted; page += PAGE_BYTES)
        if (!walker_can_read(has_worker ? &self.worker->walker : NULL, start, page))
            return (long)(page - start) & -16;
    return wanted;
}

long trampoline_before(struct trampoline_frame *frame) {
    if (!work_begin(frame)) return TRAMPOLINE_JUMP;
    struct rule_hook *hook = (struct rule_hook *)frame->hook;
    long bytes = TRAMPOLINE_JUMP;
    if (frame->hook->is_builtin) {
        if (builtin_before(frame)) bytes = BUILTIN_ARGUMENT_BYTES;
    } else if (UNLIKELY(hook->announces)) {
        instrumented_hear(hook->announces, frame->registers[0], (uintptr_t)frame->arguments);
    } else if (UNLIKELY(call_is_tail_loop(frame))) {
        call_count(hook);
        if (hook->kinds & RULE_BIT(RULE_FRAME)) frames_end();
    } else if (open_scopes(hook, (struct open_call *)frame->state, (uintptr_t)frame)) {
        bytes = bytes_to_copy(frame, hook->argument_bytes);
    }
    if (UNLIKELY(bytes > trampoline_arguments_in_page(frame)))
        bytes = readable_bytes(frame->arguments, bytes);
    call_work_end();
    return bytes;
}

ALWAYS_INLINE void finish(struct trampoline_frame *frame, bool returned) {
    const struct open_call *call = (const struct open_call *)frame->state;
    self.hook_work = (uintptr_t)frame;
    atomic_signal_fence(memory_order_seq_cst);
    if (frame->hook->is_builtin)
        builtin_after(frame, returned);
    else if (LOAD_RELAXED(frame->hook->lone_entry))
        scopes_leave(call->scopes[0], NULL); /* all that quick.c fills in */
    else
        call_close(call, returned);
    call_work_end();
}

void trampoline_after(struct trampoline_frame *frame) {
    finish(frame, true);
}

/* Ends a call as an exception or a cancellation passes it. The context belongs to whichever
 * unwinder called, so that one is asked; if it exports nothing, the scopes count as abandoned. */
_Unwind_Reason_Code trampoline_personality(int version, _Unwind_Action actions,
                                           _Unwind_Exception_Class class __attribute__((unused)),
                                           struct _Unwind_Exception *exception
                                           __attribute__((unused)),
                                           struct _Unwind_Context *context) {
    if (version != 1 || !(actions & _UA_CLEANUP_PHASE)) return _URC_CONTINUE_UNWIND;
    uintptr_t gate = gate_shut();
    const struct link_map *unwinder = dynamic_module_at(__builtin_return_address(0));
    __typeof__(&_Unwind_GetIP) get_address =
        unwinder ? dynamic_address(unwinder, "_Unwind_GetIP") : NULL;
    __typeof__(&_Unwind_GetGR) get_register =
        unwinder ? dynamic_address(unwinder, "_Unwind_GetGR") : NULL;
    bool in_call =
        get_address && get_register && get_address(context) == (uintptr_t)cpu_trampoline_return;
    uintptr_t frame_pointer = in_call ? get_register(context, UNWIND_FRAME_REGISTER) : 0;
    gate_restore(gate);
    if (in_call) finish(trampoline_frame_at(frame_pointer), false);
    return _URC_CONTINUE_UNWIND;
}

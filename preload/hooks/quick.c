/* A call that opens one scope and nothing else. The trampoline tries this before it has saved the
 * vector registers. So the Makefile forbids them to the compiler here, and nothing may be called.
 */
#include "preload/time/quick.h"

#include "preload/hooks/arguments.h"
#include "preload/hooks/call.h"

SPARES_REGISTERS long trampoline_before_quickly(void) {
    struct trampoline_frame *frame = cpu_callers_stack();
    entry_id entry = LOAD_ACQUIRE(frame->hook->lone_entry);
    if (UNLIKELY(!entry || self.hook_work)) return TRAMPOLINE_SLOWLY;
    if (UNLIKELY(trampoline_tail_caller(frame)) && call_is_tail_loop(frame))
        return TRAMPOLINE_SLOWLY;
    long bytes = ((const struct rule_hook *)frame->hook)->argument_bytes;
    if (UNLIKELY(bytes > ARGUMENTS_LEAST)) {
        const struct step *caller = gate_is_open() ? steps_known(frame->return_address - 1) : NULL;
        if (!caller) return TRAMPOLINE_SLOWLY;
        bytes = arguments_within(frame, caller, bytes);
    }
    if (UNLIKELY(bytes > trampoline_arguments_in_page(frame))) return TRAMPOLINE_SLOWLY;
    scope_token token = scopes_enter_quickly(entry, (uintptr_t)frame);
    if (UNLIKELY(!token)) return TRAMPOLINE_SLOWLY;
    ((struct open_call *)frame->state)->scopes[0] = token;
    return bytes;
}

SPARES_REGISTERS bool trampoline_after_quickly(void) {
    const struct trampoline_frame *frame = cpu_callers_stack();
    return LIKELY(LOAD_RELAXED(frame->hook->lone_entry)) &&
           scopes_leave_quickly(((const struct open_call *)frame->state)->scopes[0], false, 0);
}

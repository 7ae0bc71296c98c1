#include "preload/state/signal_stack.h"

#include "tagger/base/os.h"

struct stack_range {
    uintptr_t start;
    size_t size;
};

/* A seccomp filter may keep the kernel from being asked, and the kernel forgets a stack of
 * SS_AUTODISARM while a handler is on it. That handler may then set another. */
static _Thread_local struct stack_range latest, replaced_in_use;

static bool is_on(struct stack_range range) {
    return (uintptr_t)__builtin_frame_address(0) - range.start < range.size;
}

void signal_stack_note(const stack_t *stack) {
    stack_t asked = {0};
    if (!stack && OS_CALL(SYS_sigaltstack, NULL, &asked) != 0) return;
    if (!stack) stack = &asked;
    if (!is_on(replaced_in_use)) replaced_in_use = is_on(latest) ? latest : (struct stack_range){0};
    latest = (struct stack_range){(uintptr_t)stack->ss_sp,
                                  stack->ss_flags & SS_DISABLE ? 0 : stack->ss_size};
}

bool signal_stack_in_use(bool if_unsure) {
    stack_t stack = {0};
    if (is_on(latest) || is_on(replaced_in_use)) return true;
    return OS_CALL(SYS_sigaltstack, NULL, &stack) == 0 ? stack.ss_flags & SS_ONSTACK : if_unsure;
}

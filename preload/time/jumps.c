/* The calls that take a thread out from under its scopes: longjmp, and vfork. */
#include "preload/loader/dynamic.h"
#include "preload/time/timekeeper.h"

#include <setjmp.h>
#include <unistd.h>

static void drop_scopes_jumped_over(const struct __jmp_buf_tag *target) {
    if (!gate_is_open() || !self.worker->timekeeper) return;
    uintptr_t stack = cpu_jump_target(target);
    struct timekeeper *own = timekeeper_take(stack, false);
    if (!own) return;
    keeper_unwind(&own->keeper, stack);
    timekeeper_drop_request(own, stack);
    timekeeper_give_back(own);
}

#define DEFINE_JUMP(name)                         \
    EXPORT void name(jmp_buf target, int value) { \
        drop_scopes_jumped_over(target);          \
        NEXT(name)(target, value);                \
        __builtin_unreachable();                  \
    }

/* NOLINTBEGIN(bugprone-reserved-identifier): libc's names */
void __longjmp_chk(jmp_buf target, int value);
DEFINE_JUMP(longjmp)
DEFINE_JUMP(_longjmp)
DEFINE_JUMP(siglongjmp)
DEFINE_JUMP(__longjmp_chk)
/* NOLINTEND(bugprone-reserved-identifier) */

/* For preload/cpu/vfork.S, which jumps to the result. The child will share this thread's keeper, so
 * the next call, whoever makes it, must ask which process it is in. */
void *jumps_before_vfork(void) {
    if (gate_is_open()) gate_restore(GATE_UNUSED);
    return (void *)NEXT(vfork);
}

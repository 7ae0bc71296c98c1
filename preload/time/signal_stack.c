#include "preload/time/signal_stack.h"

#include "preload/loader/dynamic.h"
#include "preload/state/profiler.h"
#include "preload/time/slow.h"
#include "tagger/base/os.h"

#include <signal.h>

/* For when a seccomp filter keeps the kernel from being asked. */
static _Thread_local struct {
    uintptr_t start;
    size_t size;
} signal_stack;

EXPORT int sigaltstack(const stack_t *wanted, stack_t *old) {
    int result = NEXT(sigaltstack)(wanted, old);
    if (result == 0 && wanted && wanted != old) {
        signal_stack.start = (uintptr_t)wanted->ss_sp;
        signal_stack.size = wanted->ss_flags & SS_DISABLE ? 0 : wanted->ss_size;
    }
    if (result == 0 && wanted) slow_note_signal_stack();
    return result;
}

bool signal_stack_in_use(void) {
    stack_t alternate = {0};
    if (OS_CALL(SYS_sigaltstack, NULL, &alternate) == 0) return alternate.ss_flags & SS_ONSTACK;
    return (uintptr_t)&alternate - signal_stack.start < signal_stack.size;
}

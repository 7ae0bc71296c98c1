/* The wrapper that learns of a thread's alternate signal stack. */
#include "preload/state/signal_stack.h"

#include "preload/loader/dynamic.h"
#include "preload/state/profiler.h"
#include "preload/time/slow.h"

EXPORT int sigaltstack(const stack_t *wanted, stack_t *old) {
    int result = NEXT(sigaltstack)(wanted, old);
    if (result == 0 && wanted) signal_stack_note(wanted != old ? wanted : NULL);
    if (result == 0 && wanted) slow_note_signal_stack();
    return result;
}

/* Asking `heaptag attach`, in the thread that it has borrowed. See tagger/format/errand.h. */
#pragma once

#include "tagger/base/os.h"
#include "tagger/format/errand.h"

#include <signal.h>

/* The answer, which is never negative; or -1 if nobody is there. */
static inline long errand_ask(enum errand_question question, uintptr_t first, uintptr_t second) {
    long result = OS_CALL(SYS_getpid, ERRAND_MARK, question, first, second);
    return result <= ANSWER_BASE ? ANSWER_BASE - result : -1;
}

/* Whether this thread is a borrowed one, even if the command is gone. */
static inline bool errand_is_under_way(void) {
    uint64_t blocked = 0;
    OS_CALL(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof blocked);
    return (blocked | 1 << (SIGKILL - 1) | 1 << (SIGSTOP - 1)) == ERRAND_BLOCKED_SIGNALS;
}

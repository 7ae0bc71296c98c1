#include "preload/wrap/process/pending.h"

#include "preload/loader/dynamic.h"
#include "preload/state/profiler.h"
#include "preload/time/slow.h"

#include <sys/signalfd.h>
#include <sys/syscall.h>

/* The headers don't declare them all, and give `sigpause` another's symbol. None has more than two
 * arguments. */
#define DEFINE_SHIELDED(symbol)                                    \
    EXPORT int wrap_##symbol(long, long) __asm__(#symbol);         \
    int wrap_##symbol(long first, long second) {                   \
        static void *_Atomic found;                                \
        void *next = LOAD_RELAXED(found) ?: dynamic_next(#symbol); \
        STORE_RELAXED(found, next);                                \
        slow_before_wait();                                        \
        return ((int (*)(long, long))next)(first, second);         \
    }

/* NOLINTBEGIN(bugprone-reserved-identifier): libc's names */
DEFINE_SHIELDED(sigsuspend)
DEFINE_SHIELDED(__sigsuspend)
DEFINE_SHIELDED(sigpause)
DEFINE_SHIELDED(__sigpause)
DEFINE_SHIELDED(__xpg_sigpause)
DEFINE_SHIELDED(sigpending)
/* NOLINTEND(bugprone-reserved-identifier) */

EXPORT int signalfd(int descriptor, const sigset_t *mask, int flags) {
    int result = NEXT(signalfd)(descriptor, mask, flags);
    if (result >= 0) slow_note_signalfd(mask);
    return result;
}

static bool meets_pending_signals(long number) {
    /* Older headers lack these, whose numbers are the same on every processor. */
    enum { IO_URING_ENTER = 426, EPOLL_PWAIT2 = 441 };
    return number == SYS_rt_sigsuspend || number == SYS_rt_sigtimedwait ||
           number == SYS_rt_sigpending || number == SYS_ppoll || number == SYS_pselect6 ||
           number == SYS_epoll_pwait || number == EPOLL_PWAIT2 || number == SYS_io_pgetevents ||
           number == IO_URING_ENTER;
}

long pending_pass_syscall(long (*call)(const long *words), const long *words) {
    if (meets_pending_signals(words[0])) slow_before_wait();
    long result = call(words);
    if ((words[0] == SYS_signalfd || words[0] == SYS_signalfd4) && result >= 0)
        slow_note_signalfd((const sigset_t *)words[2]);
    return result;
}

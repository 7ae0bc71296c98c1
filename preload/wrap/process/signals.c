#include "preload/wrap/process/signals.h"

#include "preload/cpu/cpu.h"
#include "preload/loader/dynamic.h"
#include "preload/scripts/scripts.h"
#include "preload/state/profiler.h"
#include "preload/time/slow.h"
#include "preload/wrap/process/ration.h"
#include "tagger/base/os.h"

#include <signal.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" /* programs still call them */

static int borrowed; /* the signal's number, or 0 */

/* The program's action, under the signal lock; and the part that the handler needs, in one word. */
static struct sigaction wanted;
static _Atomic uintptr_t chained;
#define CHAINED_ONCE ((uintptr_t)1 << 63)

static bool is_function(uintptr_t handler) {
    return handler != (uintptr_t)SIG_DFL && handler != (uintptr_t)SIG_IGN;
}

static void snapshot_for_signal(const siginfo_t *info, bool shared, bool idle) {
    static _Atomic pid_t noted_in;
    if (!profiler_may_act() || !profiler_ready()) return;
    if (!shared || ration_allows(info))
        timed_thread_take_snapshot("signal", NULL, idle);
    else if (!lock_any_held() &&
             atomic_exchange(&noted_in, (pid_t)fork_page.pid) != (pid_t)fork_page.pid)
        profiler_limit(LIMIT_SIGNAL_SHARED, NULL,
                       "the program has its own use for SIGUSR1, so not every signal took a "
                       "snapshot; `heaptag snapshot` always does");
}

static void handle(int signal, siginfo_t *info, void *context) {
    /* An alternate stack may be too small for the allocator's code. A thread that waits for a lock
     * may hold some of the allocator's, as fork does while it gathers them all. */
    const ucontext_t *interrupted = context;
    snapshot_for_signal(info, chained != (uintptr_t)SIG_DFL,
                        cpu_was_waiting(interrupted) && !cpu_was_locking(interrupted) &&
                            !interrupted->uc_stack.ss_size);

    uintptr_t handler = chained;
    if (handler & CHAINED_ONCE) handler = atomic_exchange(&chained, (uintptr_t)SIG_DFL);
    handler &= ~CHAINED_ONCE;
    /* The kernel passes all three to any handler. */
    if (is_function(handler)) ((void (*)(int, siginfo_t *, void *))handler)(signal, info, context);
}

/* With the signal lock: whatever the kernel has, unless it is ours, becomes the program's action.
 */
static void take_over(void) {
    struct sigaction action;
    if (!borrowed || NEXT(sigaction)(borrowed, NULL, &action) != 0 || action.sa_sigaction == handle)
        return;
    wanted = action;
    uintptr_t handler = (uintptr_t)action.sa_handler;
    bool once = is_function(handler) && (unsigned)action.sa_flags & SA_RESETHAND;
    chained = handler | (once ? CHAINED_ONCE : 0);
    if (!is_function(handler)) action.sa_flags = SA_RESTART | SA_ONSTACK;
    action.sa_flags = (int)(((unsigned)action.sa_flags | SA_SIGINFO) & ~SA_RESETHAND);
    action.sa_sigaction = handle;
    NEXT(sigaction)(borrowed, &action, NULL);
}

/* A child of vfork has actions of its own but shares these variables, so it leaves them be. */
static bool may_take_over(void) {
    return borrowed && profiler_in_own_process();
}

static void take_over_again(void) {
    if (!may_take_over()) return;
    int saved_errno = errno;
    lock_take(&fork_page.signal_lock);
    take_over();
    lock_release(&fork_page.signal_lock);
    errno = saved_errno;
}

void signals_open(void) {
    borrowed = profiler.settings.signal;
    take_over_again();
}

static sighandler_t wanted_handler(void) {
    return (sighandler_t)(chained & ~CHAINED_ONCE);
}

void signals_close(void) {
    lock_take(&fork_page.signal_lock);
    struct sigaction now, back = wanted;
    back.sa_handler = wanted_handler();
    if (borrowed && NEXT(sigaction)(borrowed, NULL, &now) == 0 && now.sa_sigaction == handle)
        NEXT(sigaction)(borrowed, &back, NULL);
    borrowed = 0;
    lock_release(&fork_page.signal_lock);
}

void signals_before_exec(void) {
    if (!borrowed || wanted_handler() != SIG_IGN) return;
    int saved_errno = errno;
    bool own = may_take_over();
    if (own) lock_take(&fork_page.signal_lock);
    struct sigaction now;
    if (NEXT(sigaction)(borrowed, NULL, &now) == 0 && now.sa_sigaction == handle)
        NEXT(sigaction)(borrowed, &wanted, NULL);
    if (own) {
        fork_page.spawning++;
        lock_release(&fork_page.signal_lock);
    }
    errno = saved_errno;
}

void signals_after_exec(void) {
    if (!fork_page.spawning || !may_take_over()) return;
    int saved_errno = errno;
    lock_take(&fork_page.signal_lock);
    if (fork_page.spawning && --fork_page.spawning == 0) take_over();
    lock_release(&fork_page.signal_lock);
    errno = saved_errno;
}

/* Each wrapper lets libc set the action, hides our handler in the answer, and takes over again. */

static int set_action(int signal, const struct sigaction *action, struct sigaction *old) {
    if (action && signal == SLOW_SIGNAL) slow_give_way(signal, action->sa_handler);
    int result = NEXT(sigaction)(signal, action, old);
    if (result == 0 && old && signal == SLOW_SIGNAL) slow_hide(old);
    if (result != 0 || signal != borrowed) return result;
    if (old && old->sa_sigaction == handle) {
        *old = wanted;
        old->sa_handler = wanted_handler();
    }
    if (action) take_over_again();
    return 0;
}

EXPORT int sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
    scripts_look_for_teardown(); /* Python takes its handlers down before it frees its modules */
    return set_action(signal, action, old);
}

static sighandler_t handler_was_set(int signal, sighandler_t old) {
    if (signal != borrowed) return old;
    if ((uintptr_t)old == (uintptr_t)handle) old = wanted_handler();
    take_over_again();
    return old;
}

#define DEFINE_SETTER(name)                                          \
    EXPORT sighandler_t name(int number, sighandler_t handler);      \
    sighandler_t name(int number, sighandler_t handler) {            \
        slow_give_way(number, handler);                              \
        return handler_was_set(number, NEXT(name)(number, handler)); \
    }

DEFINE_SETTER(signal)
DEFINE_SETTER(bsd_signal)
DEFINE_SETTER(ssignal)
DEFINE_SETTER(sysv_signal)
DEFINE_SETTER(__sysv_signal) /* NOLINT(bugprone-reserved-identifier): strict C's `signal` */
DEFINE_SETTER(sigset)

EXPORT int sigignore(int signal) {
    slow_give_way(signal, SIG_IGN);
    int result = NEXT(sigignore)(signal);
    if (signal == borrowed) take_over_again();
    return result;
}

/* A program that waits for the signal gets it, after the snapshot. */

static int received(int signal, const siginfo_t *info) {
    if (signal > 0 && signal == borrowed) snapshot_for_signal(info, true, true);
    return signal;
}

EXPORT int sigwait(const sigset_t *set, int *signal) {
    slow_before_wait();
    int error = NEXT(sigwait)(set, signal);
    if (!error) received(*signal, NULL);
    return error;
}

EXPORT int sigwaitinfo(const sigset_t *set, siginfo_t *info) {
    slow_before_wait();
    return received(NEXT(sigwaitinfo)(set, info), info);
}

EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout) {
    slow_before_wait();
    return received(NEXT(sigtimedwait)(set, info, timeout), info);
}

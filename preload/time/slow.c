#include "preload/time/slow.h"

#include "preload/loader/dynamic.h"
#include "tagger/base/os.h"
#include "tagger/time/places.h"

#include <sys/auxv.h>
#include <sys/utsname.h>
#include <time.h>

/* The kernel looks at the timers only at its ticks, which are 1 to 10 ms apart. */
enum { INTERVAL_NS = 1000000, TIMERS_MAX = 4096, NS_IN_SECOND = 1000000000 };

/* Guarded by the signal lock. A thread's timer is good while its `slow_round` is the round. */
static struct {
    _Atomic uint32_t round; /* odd while the signal is borrowed */
    _Atomic bool refused;
    uint32_t forks; /* the profiler's, when the timers were made: a child inherits none */
    unsigned count;
    int timers[TIMERS_MAX];
} slow;

static void note(const char *reason) {
    profiler_limit(LIMIT_SLOW_UNSAMPLED, "--slow could not sample", reason);
}

/* Natively the signal is ignored, and with a handler each one may end a wait. */
#define SENT_BY_OTHERS "something else sends the program SIGURG"

static bool is_sample(const siginfo_t *info) {
    return info->si_code == SI_TIMER && info->si_value.sival_ptr == &slow;
}

/* The timer counts the handler's time too, so a thread whose samples each took a tick would never
 * run again. One that comes too soon after the last only adds its weight to the next. */
static void add_sample(struct timed_thread *own, uint64_t weight_ns) {
    enum { REST_PER_COST = 3 };
    static _Thread_local struct {
        uint64_t ended_ns, cost_ns; /* of the last sample, in CPU time */
        uint64_t skipped_ns;
    } last;
    uint64_t start_ns = clock_of_kernel(CLOCK_THREAD_CPUTIME_ID);
    /* A forked child's clock starts again, which makes the difference huge. */
    if (start_ns - last.ended_ns < REST_PER_COST * last.cost_ns) {
        last.skipped_ns += weight_ns;
        return;
    }
    self.worker->in_sample = true;
    places_add_sample(&own->stopwatch, weight_ns + last.skipped_ns);
    self.worker->in_sample = false;
    last.ended_ns = clock_of_kernel(CLOCK_THREAD_CPUTIME_ID);
    last.cost_ns = elapsed(start_ns, last.ended_ns);
    last.skipped_ns = 0;
}

static void sample(int signal __attribute__((unused)), siginfo_t *info,
                   void *context __attribute__((unused))) {
    if (!is_sample(info)) {
        if (profiler_may_act() && !lock_any_held()) slow_stop(SENT_BY_OTHERS);
        return;
    }
    struct timed_thread *own = timed_thread_take_quickly((uintptr_t)__builtin_frame_address(0));
    if (!own) return;
    int saved_errno = errno;
    add_sample(own, INTERVAL_NS * (1 + (uint64_t)info->si_overrun));
    errno = saved_errno;
    timed_thread_give_back(own);
}

/* Before Linux 5.10 the signal comes from the tick itself, perhaps inside a system call. */
static bool kernel_defers_signal(void) {
    struct utsname names = {0};
    OS_CALL(SYS_uname, &names);
    unsigned parts[2] = {0}, index = 0;
    for (const char *at = names.release; index < 2 && *at; at++) {
        if (*at >= '0' && *at <= '9')
            parts[index] = 10 * parts[index] + (unsigned)(*at - '0');
        else
            index++;
    }
    return parts[0] > 5 || (parts[0] == 5 && parts[1] >= 10);
}

/* These three need the signal lock. This gives NULL, or why it can't be. */
__attribute__((noinline)) static const char *borrow_signal(void) {
    struct sigaction action;
    if (!kernel_defers_signal()) return "before Linux 5.10 that could interrupt a system call";
    if (NEXT(sigaction)(SLOW_SIGNAL, NULL, &action) != 0 || action.sa_handler != SIG_DFL)
        return "the program uses SIGURG";
    action = (struct sigaction){.sa_sigaction = sample,
                                .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    /* No handler of the program's may jump out of this one. */
    sigfillset(&action.sa_mask);
    if (NEXT(sigaction)(SLOW_SIGNAL, &action, NULL) != 0) return "the signal can't be handled";
    slow.round++;
    return NULL;
}

static void forget_parents_timers(void) {
    if (slow.forks != profiler.forks || !LOAD_RELAXED(fork_page.generation)) slow.count = 0;
    slow.forks = profiler.forks;
}

static bool make_timer(struct timed_thread *own) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SLOW_SIGNAL,
                             .sigev_value.sival_ptr = &slow};
    event._sigev_un._tid = (pid_t)own->stopwatch.tid;
    forget_parents_timers();
    if (slow.count == TIMERS_MAX ||
        OS_CALL(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &own->slow_timer) < 0)
        return false;
    slow.timers[slow.count++] = own->slow_timer;
    own->slow_round = slow.round;
    return true;
}

static bool has_timer(const struct timed_thread *own) {
    return own->slow_round && own->slow_round == LOAD_RELAXED(slow.round);
}

void slow_note_signal_stack(void) {
    /* The kernel's frame, which older kernels don't state, and then the handler's. */
    enum { FRAME_BYTES = 3584, HANDLER_BYTES = 2048, AUXILIARY_FRAME_BYTES = 51 };
    stack_t stack = {.ss_flags = SS_DISABLE};
    if (!profiler.settings.slow_ns) return;
    int saved_errno = errno;
    OS_CALL(SYS_sigaltstack, NULL, &stack);
    if (!(stack.ss_flags & SS_DISABLE) &&
        stack.ss_size < larger(getauxval(AUXILIARY_FRAME_BYTES), FRAME_BYTES) + HANDLER_BYTES)
        slow_stop("a thread's signal stack is too small");
    errno = saved_errno;
}

static bool get_timer(struct timed_thread *own) {
    if (!LOAD_RELAXED(slow.refused)) slow_note_signal_stack();
    if (LOAD_RELAXED(slow.refused)) return false;
    int saved_errno = errno;
    lock_take(&fork_page.signal_lock);
    const char *reason = slow.refused || slow.round % 2 ? NULL : borrow_signal();
    if (reason) slow.refused = true;
    if (!slow.refused && !make_timer(own)) reason = "a thread could have no timer";
    lock_release(&fork_page.signal_lock);
    if (reason) note(reason);
    errno = saved_errno;
    return has_timer(own);
}

static bool is_blocked(void) {
    uint64_t mask = UINT64_MAX;
    OS_CALL(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof mask);
    return mask >> (SLOW_SIGNAL - 1) & 1;
}

void slow_set_timer(struct timed_thread *own) {
    const struct stopwatch *stopwatch = &own->stopwatch;
    bool wanted = stopwatch_is_recording(stopwatch) && os_confinement() == CONFINED_NOT;
    if (wanted && is_blocked()) {
        if (!own->slow_was_blocked) note("a thread blocks SIGURG");
        own->slow_was_blocked = true;
        wanted = false;
    }
    if (!has_timer(own) && (!wanted || !get_timer(own))) return;
    uint64_t spent_ns = stopwatch->request ? stopwatch->request->recording.record.cpu_ns : 0;
    uint64_t left_ns = wanted ? larger(elapsed(spent_ns, profiler.settings.slow_ns), 1) : 0;
    struct itimerspec times = {{0, INTERVAL_NS},
                               {(time_t)(left_ns / NS_IN_SECOND), (long)(left_ns % NS_IN_SECOND)}};
    OS_CALL(SYS_timer_settime, own->slow_timer, 0, &times, NULL);
    own->slow_is_set = wanted;
}

/* Only the first thread may forge a signal to the process, so from another it loses its sender. */
static void put_back(siginfo_t *info, const struct timed_thread *own) {
    if (info->si_code == SI_TKILL)
        OS_CALL(SYS_rt_tgsigqueueinfo, fork_page.pid, own->stopwatch.tid, SLOW_SIGNAL, info);
    else if (OS_CALL(SYS_rt_sigqueueinfo, fork_page.pid, SLOW_SIGNAL, info) < 0)
        OS_CALL(SYS_kill, fork_page.pid, SLOW_SIGNAL);
}

static void drop_pending_sample(const struct timed_thread *own) {
    uint64_t only = UINT64_C(1) << (SLOW_SIGNAL - 1);
    siginfo_t info = {0};
    while (OS_CALL(SYS_rt_sigtimedwait, &only, &info, &(struct timespec){0}, sizeof only) > 0) {
        if (is_sample(&info)) continue;
        slow_stop(SENT_BY_OTHERS);
        put_back(&info, own);
        return;
    }
}

void slow_before_wait(void) {
    struct timed_thread *own = timed_thread_of_self();
    if (!own || !has_timer(own) || own->forks != profiler.forks || !is_blocked() ||
        !profiler_in_own_process())
        return;
    OS_CALL(SYS_timer_settime, own->slow_timer, 0, &(struct itimerspec){0}, NULL);
    drop_pending_sample(own);
    if (own->slow_is_set && !own->slow_was_blocked) note("a thread blocks SIGURG");
    own->slow_was_blocked |= own->slow_is_set;
    own->slow_is_set = false;
}

void slow_end_thread(struct timed_thread *own) {
    if (!has_timer(own) || own->forks != profiler.forks) return;
    lock_take(&fork_page.signal_lock);
    for (unsigned i = 0; has_timer(own) && i < slow.count; i++) {
        if (slow.timers[i] != own->slow_timer) continue;
        OS_CALL(SYS_timer_delete, own->slow_timer);
        slow.timers[i] = slow.timers[--slow.count];
        own->slow_round = 0;
    }
    lock_release(&fork_page.signal_lock);
}

void slow_stop(const char *reason) {
    if (!profiler.settings.slow_ns || !profiler_in_own_process()) return;
    int saved_errno = errno;
    lock_take(&fork_page.signal_lock);
    if (reason) slow.refused = true;
    forget_parents_timers();
    while (slow.count) OS_CALL(SYS_timer_delete, slow.timers[--slow.count]);
    struct sigaction action;
    /* Setting the default also discards what is pending. */
    if (slow.round % 2 && NEXT(sigaction)(SLOW_SIGNAL, NULL, &action) == 0 &&
        action.sa_sigaction == sample)
        NEXT(sigaction)(SLOW_SIGNAL, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    slow.round += slow.round % 2;
    lock_release(&fork_page.signal_lock);
    if (reason) note(reason);
    errno = saved_errno;
}

void slow_close(void) {
    slow.refused = true;
    slow_stop(NULL);
}

void slow_give_way(int signal, sighandler_t handler) {
    if (signal == SLOW_SIGNAL) slow_stop(handler == SIG_DFL ? NULL : "the program uses SIGURG");
}

void slow_hide(struct sigaction *action) {
    if (action->sa_sigaction == sample) *action = (struct sigaction){.sa_handler = SIG_DFL};
}

void slow_note_signalfd(const sigset_t *mask) {
    if (profiler.settings.slow_ns && sigismember(mask, SLOW_SIGNAL) == 1)
        slow_stop("the program reads SIGURG from a signalfd");
}

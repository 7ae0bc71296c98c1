#include "report/process/tracee.h"

#include <elf.h>
#include <errno.h>
#include <linux/capability.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "report/process/transfers.h"

/* The kernel's own results for a call that it will restart, unless a handler runs. */
enum { RESTART_FIRST = 512, RESTART_IF_NO_HANDLER = 514, RESTART_LAST = 516 };
enum { BRIEF_WAIT_NS = 1000000000 / BRIEF_WAITS_A_SECOND };

bool call_would_end_short(const struct blocked_call *call) {
    static const long sending[] = {SYS_write,    SYS_writev,   SYS_sendto,
                                   SYS_sendmsg,  SYS_sendmmsg, SYS_sendfile,
                                   SYS_recvmmsg, SYS_splice,   SYS_pwritev2};
    for (size_t i = 0; i < COUNT_OF(sending); i++)
        if (call->number == sending[i]) return true;
    return (call->number == SYS_recvfrom && call->arguments[3] & MSG_WAITALL) ||
           (call->number == SYS_recvmsg && call->arguments[2] & MSG_WAITALL);
}

/* Refusals */

static long ptrace_scope(void) {
    char line[16] = "";
    FILE *file = fopen("/proc/sys/kernel/yama/ptrace_scope", "re");
    if (file && !fgets(line, sizeof line, file)) *line = '\0';
    if (file) fclose(file);
    return strtol(line, NULL, 10);
}

const char *tracee_obstacle(pid_t pid) {
    pid_t tracer = (pid_t)process_status_number(pid, "TracerPid");
    if (tracer)
        return name_printf("%s (pid %d) is already tracing it; quit that debugger or tracer first",
                           process_status(tracer, "Name"), tracer);
    long scope = ptrace_scope();
    if (scope >= 3)
        return "kernel.yama.ptrace_scope is 3, which forbids all tracing until the machine "
               "restarts; "
               "start the program with `heaptag run` instead";
    if (strtoull(process_status(getpid(), "CapEff"), NULL, 16) >> CAP_SYS_PTRACE & 1) return NULL;

    const char *remedy = geteuid()
                             ? "run heaptag as root"
                             : "give heaptag CAP_SYS_PTRACE (in Docker, --cap-add SYS_PTRACE)";
    struct stat status = {0};
    stat(name_printf("/proc/%d/status", pid), &status);
    if (process_status_number(pid, "Uid") != geteuid())
        return name_printf("it is another user's, and tracing that takes CAP_SYS_PTRACE; %s",
                           remedy);
    if (status.st_uid != geteuid())
        return name_printf("it has changed its user or forbidden dumps, and tracing it then takes "
                           "CAP_SYS_PTRACE; %s",
                           remedy);
    if (scope)
        return name_printf(
            "kernel.yama.ptrace_scope is %ld, so tracing it takes CAP_SYS_PTRACE; %s, "
            "or set that to 0 with sysctl",
            scope, remedy);
    return NULL;
}

/* Stopping */

static unsigned held;
static sigset_t own_mask;

/* Were this command suspended or interrupted meanwhile, the thread would wait for it. */
static void hold_signals(void) {
    sigset_t all;
    sigfillset(&all);
    if (!held++) sigprocmask(SIG_BLOCK, &all, &own_mask);
}

static void release_signals(void) {
    if (!--held) sigprocmask(SIG_SETMASK, &own_mask, NULL);
}

/* A stop is left uncollected, so that the thread keeps its signal if this command is killed. */
enum tracee_event tracee_wait_briefly(const struct tracee *tracee, int *signal) {
    enum { EAGER_LOOKS = 50 };
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    siginfo_t event = {0};
    for (int looks = 0; !event.si_pid; looks++) {
        if (waitid(P_PID, (id_t)tracee->tid, &event,
                   WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL))
            return EVENT_GONE;
        /* An errand stops at hundreds of calls, and waking for each would lengthen its pause. */
        if (looks < EAGER_LOOKS) continue;
        /* A main thread that has ended is not reported while the others live. */
        if (!event.si_pid && sigtimedwait(&child, NULL, &(struct timespec){0, BRIEF_WAIT_NS}) < 0 &&
            errno == EAGAIN)
            return *process_status(tracee->tid, "State") == 'Z' ? EVENT_GONE : EVENT_NONE;
    }
    if (event.si_code != CLD_TRAPPED) {
        waitpid(tracee->tid, NULL, __WALL | WNOHANG);
        return EVENT_GONE;
    }
    *signal = event.si_status;
    return *signal >> 8 ? EVENT_STOP : *signal == (SIGTRAP | 0x80) ? EVENT_CALL : EVENT_SIGNAL;
}

enum tracee_event tracee_wait(const struct tracee *tracee, int *signal) {
    enum tracee_event event = EVENT_NONE;
    for (int i = 0; event == EVENT_NONE && i < WAIT_SECONDS * BRIEF_WAITS_A_SECOND; i++)
        event = tracee_wait_briefly(tracee, signal);
    return event;
}

void tracee_interrupt(const struct tracee *tracee) {
    ptrace(PTRACE_INTERRUPT, tracee->tid, 0, 0);
}

void tracee_set_mask(const struct tracee *tracee, uint64_t blocked) {
    ptrace(PTRACE_SETSIGMASK, tracee->tid, sizeof blocked, &blocked);
}

void tracee_note_handler(struct tracee *tracee) {
    if (tracee_was_blocked(tracee) &&
        -(long)REGISTER_RESULT(&tracee->stopped) >= RESTART_IF_NO_HANDLER) {
        REGISTER_RESULT(&tracee->stopped) = (uint64_t)-EINTR;
        REGISTER_CALL(&tracee->stopped) = (uint64_t)-1;
    }
}

bool tracee_get(const struct tracee *tracee, registers *now) {
    return ptrace(PTRACE_GETREGSET, tracee->tid, NT_PRSTATUS, &(struct iovec){now, sizeof *now}) ==
           0;
}

bool tracee_set(const struct tracee *tracee, const registers *wanted) {
    return ptrace(PTRACE_SETREGSET, tracee->tid, NT_PRSTATUS,
                  &(struct iovec){(void *)wanted, sizeof *wanted}) == 0;
}

void tracee_step(const struct tracee *tracee, int signal) {
    ptrace(PTRACE_SYSCALL, tracee->tid, 0, (long)signal);
}

/* Any stop uses up the request for one, so it is made again after each signal. */
static enum tracee_event wait_for_stop(const struct tracee *tracee) {
    for (int signal;;) {
        enum tracee_event event = tracee_wait(tracee, &signal);
        if (event != EVENT_SIGNAL) return event;
        ptrace(PTRACE_INTERRUPT, tracee->tid, 0, 0);
        ptrace(PTRACE_CONT, tracee->tid, 0, (long)signal);
    }
}

bool tracee_settle(const struct tracee *tracee) {
    return ptrace(PTRACE_INTERRUPT, tracee->tid, 0, 0) == 0 &&
           ptrace(PTRACE_CONT, tracee->tid, 0, 0) == 0 && wait_for_stop(tracee) == EVENT_STOP;
}

/* A few calls, such as epoll_wait, fail with EINTR at any stop. They are made to do so only for a
 * handler, as the others do. */
static void have_restarted(struct tracee *tracee) {
    registers *stopped = &tracee->stopped;
    long call = (long)REGISTER_CALL(stopped);
    if (call < 0 || call == SYS_close || (long)REGISTER_RESULT(stopped) != -EINTR) return;
    REGISTER_RESULT(stopped) = (uint64_t)-RESTART_IF_NO_HANDLER;
    tracee_set(tracee, stopped);
}

enum stop_result tracee_stop(struct tracee *tracee, pid_t tid, struct failure *failure) {
    tracee->tid = tid;
    hold_signals();
    if (ptrace(PTRACE_SEIZE, tid, 0, PTRACE_O_TRACESYSGOOD) != 0) {
        int error = errno;
        release_signals();
        if (error == ESRCH || strchr("ZX", *process_status(tid, "State"))) return STOP_GONE;
        failure->text =
            tracee_obstacle(tid)
                ?: name_printf("tracing it was refused (%s), as a security module or a "
                               "seccomp filter on heaptag may do; start the program with "
                               "`heaptag run` instead",
                               strerror(error));
        return STOP_REFUSED;
    }
    ptrace(PTRACE_INTERRUPT, tid, 0, 0);
    enum tracee_event event = wait_for_stop(tracee);
    if (event == EVENT_STOP && tracee_get(tracee, &tracee->stopped)) {
        have_restarted(tracee);
        transfer_have_finished(tracee);
        return STOPPED;
    }
    release_signals();
    if (event != EVENT_NONE) return STOP_GONE;
    /* It would stop later, and wait for us. Only our exit takes the request back. */
    fprintf(stderr, "heaptag: thread %d did not stop in %d seconds\n", tid, WAIT_SECONDS);
    exit(2);
}

void tracee_resume_with(const struct tracee *tracee, int signal) {
    ptrace(PTRACE_DETACH, tracee->tid, 0, (long)signal);
    release_signals();
}

void tracee_resume(const struct tracee *tracee) {
    tracee_resume_with(tracee, 0);
}

bool tracee_was_blocked(const struct tracee *tracee) {
    long result = (long)REGISTER_RESULT(&tracee->stopped);
    return (long)REGISTER_CALL(&tracee->stopped) >= 0 && -result >= RESTART_FIRST &&
           -result <= RESTART_LAST;
}

bool registers_wait_for_lock(const registers *stopped) {
    enum { CONTENDED = 2 };
    return REGISTER_CALL(stopped) == SYS_futex &&
           ((int)register_argument(stopped, 1) & FUTEX_CMD_MASK) == FUTEX_WAIT &&
           (int)register_argument(stopped, 2) == CONTENDED;
}

bool tracee_was_locking(const struct tracee *tracee) {
    return registers_wait_for_lock(&tracee->stopped);
}

bool tracee_poke(const struct tracee *tracee, uint64_t address, const void *bytes, size_t size) {
    for (size_t done = 0; done < size; done += sizeof(long)) {
        errno = 0;
        long word = ptrace(PTRACE_PEEKTEXT, tracee->tid, address + done, 0);
        memcpy(&word, (const char *)bytes + done,
               size - done < sizeof word ? size - done : sizeof word);
        if (errno || ptrace(PTRACE_POKETEXT, tracee->tid, address + done, word) != 0) return false;
    }
    return true;
}

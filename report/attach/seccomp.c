/* Whether a process's seccomp filters would end it for a system call that heaptag makes. A filter
 * that makes calls fail is no obstacle, since the library expects any call to fail. */
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "report/attach/courier.h"
#include "report/attach/target.h"

/* Those of the library, of dlopen and of the courier. A test holds the library to this list. */
// clang-format off
#define CALLS(CALL) \
    CALL(brk) CALL(clock_gettime) CALL(close) CALL(faccessat) CALL(fcntl) CALL(flock) CALL(fstat) \
    CALL(ftruncate) CALL(futex) CALL(getcpu) CALL(getcwd) CALL(geteuid) CALL(getpid) \
    CALL(getppid) CALL(getrlimit) CALL(getrusage) CALL(getsockopt) CALL(gettid) CALL(ioctl) \
    CALL(madvise) CALL(membarrier) CALL(mincore) CALL(mkdirat) CALL(mmap) CALL(mprotect) CALL(mremap) \
    CALL(munlock) CALL(munmap) CALL(newfstatat) CALL(openat) CALL(ppoll) CALL(prctl) \
    CALL(pread64) CALL(pwrite64) CALL(read) CALL(readlinkat) CALL(rt_sigaction) \
    CALL(rt_sigprocmask) CALL(setrlimit) CALL(sigaltstack) CALL(tgkill) CALL(unlinkat) \
    CALL(write)
#define COST_CALLS(CALL) CALL(perf_event_open)
#define SLOW_CALLS(CALL) CALL(timer_create) CALL(timer_delete) CALL(timer_settime) CALL(uname) \
    CALL(rt_sigtimedwait) CALL(rt_sigqueueinfo) CALL(rt_tgsigqueueinfo) CALL(kill)
#define SCAN_CALLS(CALL) \
    CALL(clone) CALL(exit) CALL(getdents64) CALL(kill) CALL(lseek) CALL(nanosleep) CALL(ptrace) \
    CALL(wait4)
// clang-format on

struct trial {
    const struct sock_filter *program;
    size_t length;
    uint32_t call;
    long steps_left;
};

struct value {
    bool known;
    uint32_t bits;
};

static struct value loaded(const struct trial *trial, uint32_t offset) {
    if (offset == offsetof(struct seccomp_data, nr)) return (struct value){true, trial->call};
    return (struct value){offset == offsetof(struct seccomp_data, arch), COURIER_AUDIT_ARCH};
}

static bool jump_is_taken(struct sock_filter step, uint32_t bits) {
    if (BPF_OP(step.code) == BPF_JEQ) return bits == step.k;
    if (BPF_OP(step.code) == BPF_JGT) return bits > step.k;
    return BPF_OP(step.code) == BPF_JGE ? bits >= step.k : (bits & step.k) != 0;
}

static bool is_harmless(uint32_t result) {
    uint32_t action = result & SECCOMP_RET_ACTION_FULL;
    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG || action == SECCOMP_RET_ERRNO;
}

/* Runs the filter with the call's arguments unknown, and so takes both ways wherever they decide.
 */
static bool is_always_harmless(struct trial *trial, size_t at, struct value value) {
    for (; at < trial->length && trial->steps_left-- > 0; at++) {
        struct sock_filter step = trial->program[at];
        if (BPF_CLASS(step.code) == BPF_RET)
            return BPF_RVAL(step.code) == BPF_K && is_harmless(step.k);
        if (step.code == (BPF_LD | BPF_W | BPF_ABS))
            value = loaded(trial, step.k);
        else if (step.code == (BPF_JMP | BPF_JA))
            at += step.k;
        else if (BPF_CLASS(step.code) != BPF_JMP)
            value.known = false;
        else if (value.known && BPF_SRC(step.code) == BPF_K)
            at += jump_is_taken(step, value.bits) ? step.jt : step.jf;
        else if (is_always_harmless(trial, at + 1 + step.jt, value))
            at += step.jf;
        else
            return false;
    }
    return false;
}

static const char *call_that_ends_it(const struct sock_filter *program, size_t length) {
#define CALL_ROW(name) {#name, SYS_##name, NULL},
#define COST_ROW(name) {#name, SYS_##name, "HEAPTAG_COST"},
#define SLOW_ROW(name) {#name, SYS_##name, "HEAPTAG_SLOW"},
#define SCAN_ROW(name) {#name, SYS_##name, "HEAPTAG_LEAKS"},
    static const struct {
        const char *name;
        uint32_t number;
        const char *setting; /* without which it is never made */
    } calls[] = {CALLS(CALL_ROW) COST_CALLS(COST_ROW) SLOW_CALLS(SLOW_ROW) SCAN_CALLS(SCAN_ROW)};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if ((!calls[i].setting || getenv(calls[i].setting)) &&
            !is_always_harmless(&(struct trial){program, length, calls[i].number, 1000000}, 0,
                                (struct value){0}))
            return calls[i].name;
    return NULL;
}

/* Filters are inherited and never removed. So with as many as we have, as in one container, it most
 * likely has ours. */
static bool has_our_filters(pid_t tid) {
    int64_t count = process_status_number(tid, "Seccomp_filters");
    return count && count == process_status_number(getpid(), "Seccomp_filters");
}

static const char *obstacle_in(pid_t tid) {
    static const char remedy[] = "start the program with `heaptag run` instead";
    static struct sock_filter program[BPF_MAXINSNS];
    struct tracee tracee;
    struct failure failure;
    enum stop_result result = tracee_stop(&tracee, tid, &failure);
    if (result != STOPPED) return result == STOP_REFUSED ? failure.text : NULL;
    const char *call = NULL;
    long count = 0;
    for (long length;
         !call && (length = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, count, program)) > 0; count++)
        call = call_that_ends_it(program, (size_t)length);
    tracee_resume(&tracee);
    if (call)
        return name_printf("its seccomp filter may end it for calling %s, which heaptag does; %s",
                           call, remedy);
    if (count || has_our_filters(tid)) return NULL;
    return name_printf(
        "it has a seccomp filter, which could end it for a call that heaptag makes, and "
        "reading one takes CAP_SYS_ADMIN; run heaptag as root outside any container, or %s",
        remedy);
}

const char *seccomp_obstacle(pid_t pid) {
    struct pids threads = process_threads(pid);
    const char *obstacle = NULL, *seen = NULL;
    array_each (tid, &threads) {
        int64_t mode = process_status_number(*tid, "Seccomp");
        const char *count = process_status(*tid, "Seccomp_filters");
        struct blocked_call call = process_blocked_call(*tid);
        if (obstacle || !mode || count == seen || call_would_end_short(&call)) continue;
        seen = count;
        obstacle = mode == SECCOMP_MODE_STRICT
                       ? "it is in seccomp's strict mode, which allows almost no system call"
                       : obstacle_in(*tid);
    }
    if (!obstacle && !seen && process_status_number(pid, "Seccomp"))
        obstacle = "its seccomp filter can't be read while it is blocked in a write; try again";
    free(threads.rows);
    return obstacle;
}

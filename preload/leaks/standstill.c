#include "preload/leaks/standstill.h"

#include "tagger/base/os.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum stage { STAGE_FORKED, STAGE_STOPPED, STAGE_REFUSED, STAGE_OVER };
enum { TICK_NS = 10000000, TICKS_MAX = 1000 };

struct stopped {
    int tid;    /* 0 once it has ended */
    int signal; /* that it was about to take */
    struct thread_state state;
};

/* In memory that the helper shares. */
struct standstill {
    _Atomic uint32_t stage;
    int pid, own_tid, helper;
    size_t size, capacity, count;
    bool refused;
    struct stopped threads[];
};

static void set_stage(struct standstill *standstill, enum stage stage) {
    STORE_RELEASE(standstill->stage, stage);
    OS_CALL(SYS_futex, &standstill->stage, FUTEX_WAKE, 1);
}

static void wait_a_tick(struct standstill *standstill, enum stage stage) {
    OS_CALL(SYS_futex, &standstill->stage, FUTEX_WAIT, stage,
            &(struct timespec){.tv_nsec = TICK_NS});
}

/* A thread that has ended can't be traced, and has no mappings. */
static bool has_ended(int tid) {
    int maps = picture_open_file("/proc/", "", tid, "/maps");
    long got = maps < 0 ? maps : OS_CALL(SYS_read, maps, &(char){0}, 1);
    OS_CALL(SYS_close, maps);
    return got == 0 || got == -ENOENT || got == -ESRCH;
}

static void stop_thread(void *context, int tid) {
    struct standstill *standstill = context;
    for (size_t i = 0; i < standstill->count; i++)
        if (standstill->threads[i].tid == tid) return;
    if (tid == standstill->own_tid || standstill->refused) return;
    if (standstill->count == standstill->capacity || OS_CALL(SYS_ptrace, PTRACE_SEIZE, tid) < 0) {
        standstill->refused = !has_ended(tid);
        return;
    }
    struct stopped *thread = &standstill->threads[standstill->count++];
    int status = 0;
    OS_CALL(SYS_ptrace, PTRACE_INTERRUPT, tid);
    if (OS_CALL(SYS_wait4, tid, &status, __WALL) < 0 || !WIFSTOPPED(status)) return;
    thread->tid = tid;
    thread->signal = status >> 16 ? 0 : WSTOPSIG(status);
    cpu_resume_wait(tid);
    standstill->refused = !cpu_read_thread(tid, &thread->state);
}

/* A thread may start another before it is stopped, so the list is read until it has no news. */
static void help(struct standstill *standstill, int tasks) {
    OS_CALL(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    OS_CALL(SYS_setrlimit, RLIMIT_CORE, &(struct rlimit){0});
    size_t before;
    do {
        before = standstill->count;
        OS_CALL(SYS_lseek, tasks, 0, SEEK_SET);
        proc_each_number(tasks, stop_thread, standstill);
    } while (standstill->count > before);
    set_stage(standstill, standstill->refused ? STAGE_REFUSED : STAGE_STOPPED);
    while (LOAD_ACQUIRE(standstill->stage) == STAGE_STOPPED &&
           OS_CALL(SYS_getppid) == standstill->pid)
        wait_a_tick(standstill, STAGE_STOPPED);
    for (size_t i = 0; i < standstill->count; i++)
        OS_CALL(SYS_ptrace, PTRACE_DETACH, standstill->threads[i].tid, 0,
                standstill->threads[i].signal);
    OS_CALL(SYS_exit, 0);
}

static const char *start_helper(struct standstill *standstill, int tasks) {
    standstill->pid = (int)OS_CALL(SYS_getpid);
    standstill->own_tid = (int)OS_CALL(SYS_gettid);
    /* Where Yama lets only ancestors trace, this lets the process's descendants. */
    OS_CALL(SYS_prctl, PR_SET_PTRACER, standstill->pid);
    long helper = OS_CALL(SYS_clone, CLONE_UNTRACED);
    if (!helper) help(standstill, tasks);
    if (helper < 0) return "other threads were running, and no helper could be forked to stop them";
    standstill->helper = (int)helper;
    for (int tick = 0; tick < TICKS_MAX && LOAD_ACQUIRE(standstill->stage) == STAGE_FORKED;
         tick++) {
        wait_a_tick(standstill, STAGE_FORKED);
        if (OS_CALL(SYS_wait4, helper, NULL, __WCLONE | WNOHANG) == 0) continue;
        standstill->helper = 0;
        break;
    }
    return LOAD_ACQUIRE(standstill->stage) == STAGE_STOPPED
               ? NULL
               : "other threads were running, and could not be stopped: ptrace is forbidden here, "
                 "or "
                 "a debugger has them";
}

const char *standstill_begin(struct standstill **standstill) {
    if (os_single_threaded()) return NULL;
    int tasks = picture_open_file("/proc/self/task", "", -1, "");
    struct stat status = {0};
    if (OS_CALL(SYS_fstat, tasks, &status) < 0) return "/proc can't be read";
    /* The folder has two links, and one for each thread. */
    const char *trouble = NULL;
    if (status.st_nlink != 3) {
        size_t capacity = 2 * status.st_nlink + 256;
        size_t size = sizeof **standstill + capacity * sizeof(struct stopped);
        long start =
            os_map_unlocked(0, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (start >= 0) {
            *standstill = (struct standstill *)start;
            **standstill = (struct standstill){.size = size, .capacity = capacity};
        }
        trouble = start < 0 ? scan_lacks_memory : start_helper(*standstill, tasks);
    }
    OS_CALL(SYS_close, tasks);
    return trouble;
}

const char *standstill_add_threads(const struct standstill *standstill, struct picture *picture) {
    const char *trouble = NULL;
    for (size_t i = 0; standstill && i < standstill->count && !trouble; i++)
        if (standstill->threads[i].tid)
            trouble = picture_add_thread(picture, standstill->threads[i].tid,
                                         &standstill->threads[i].state);
    return trouble;
}

void standstill_end(struct standstill *standstill) {
    if (!standstill) return;
    if (standstill->helper) {
        if (LOAD_ACQUIRE(standstill->stage) == STAGE_FORKED)
            OS_CALL(SYS_kill, standstill->helper, SIGKILL);
        set_stage(standstill, STAGE_OVER);
        OS_CALL(SYS_wait4, standstill->helper, NULL, __WCLONE);
    }
    os_unmap(standstill, standstill->size);
}

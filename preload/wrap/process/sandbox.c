/* The calls by which a program gives up rights, and prctl, which also names threads. A forked child
 * makes its files before it loses the right to. Before a seccomp filter goes in, heaptag stops
 * making any system call that an allocator wouldn't. */
#include "preload/heap/give_back.h"
#include "preload/loader/dynamic.h"
#include "preload/output/files.h"
#include "preload/output/resident.h"
#include "preload/state/anchor.h"
#include "preload/state/cold.h"
#include "preload/time/timed_thread.h"
#include "preload/workers/worker.h"
#include "preload/wrap/memory/locking.h"
#include "preload/wrap/process/pending.h"
#include "tagger/base/os.h"

#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <unistd.h>

static bool make_files_now(void) {
    return profiler_may_act() && profiler_ready();
}

#define DEFINE_DROP(name, parameters, arguments) \
    EXPORT int name parameters {                 \
        make_files_now();                        \
        return NEXT(name) arguments;             \
    }

DEFINE_DROP(setuid, (uid_t user), (user))
DEFINE_DROP(seteuid, (uid_t user), (user))
DEFINE_DROP(setreuid, (uid_t real, uid_t effective), (real, effective))
DEFINE_DROP(setresuid, (uid_t real, uid_t effective, uid_t saved), (real, effective, saved))

static void call_plainly(void *function) {
    ((void (*)(void))function)();
}

EXPORT int chroot(const char *path) {
    bool own = make_files_now();
    if (own) cold_run(&snapshot_stack, call_plainly, resident_before_chroot);
    int result = NEXT(chroot)(path);
    if (own) cold_run(&snapshot_stack, call_plainly, resident_after_chroot);
    if (own && result == 0) files_note_chroot();
    return result;
}

/* Holding both stacks means that no other thread is in the middle of a snapshot or a decode. */
static void confine_now(void *confinement) {
    give_back_confine(*(enum confinement *)confinement);
}

static void confine_between_snapshots(void *confinement) {
    cold_run(&cold_stack, confine_now, confinement);
}

/* Leaves some room in every section, for a filter under which the ledger can't grow. */
static void make_room(void) {
    enum { ROOM_BYTES = 64 << 10 };
    struct ledger *ledger = &profiler.heap.ledger;
    for (enum section section = 0; section < SECTION_COUNT; section++)
        region_reach(&ledger->sections[section], (size_t)view_count(&ledger->view, section) *
                                                         section_shapes[section].record_size +
                                                     ROOM_BYTES);
}

static long install_filter(enum confinement wanted, long (*call)(const long *), const long *words) {
    enum confinement before = os_confinement();
    /* libseccomp probes for support with a null filter. */
    if (wanted <= before || (wanted == CONFINED_TO_MEMORY && !words[3]) || !make_files_now())
        return call(words);
    timed_process_confine(wanted == CONFINED_WHOLLY);
    make_room();
    cold_run(&snapshot_stack, confine_between_snapshots, &wanted);
    long result = call(words);
    if (result == -1)
        os_confine(before);
    else
        profiler_limit(LIMIT_SECCOMP, NULL,
                       "the program installed a seccomp filter: from then on snapshots stay in the "
                       "ledger, without RSS, new threads lack their ids, and forked children have "
                       "no profile");
    return result;
}

/* `words` holds a system call's number and then its arguments. */

static long call_prctl(const long *words) {
    return NEXT(prctl)((int)words[1], words[2], words[3], words[4], words[5]);
}

static long call_syscall(const long *words) {
    return NEXT(syscall)(words[0], words[1], words[2], words[3], words[4], words[5], words[6]);
}

static long pass_prctl(long (*call)(const long *), const long *words) {
    int option = (int)words[1];
    if (option == PR_SET_SECCOMP)
        return install_filter((int)words[2] == SECCOMP_MODE_STRICT ? CONFINED_WHOLLY
                                                                   : CONFINED_TO_MEMORY,
                              call, words);
    if (cpu_forbids_ticks(option, (int)words[2])) timed_process_confine(true);
    long result = call(words);
    if (option == PR_SET_CHILD_SUBREAPER && result == 0) anchor.adopts_orphans = words[2] != 0;
    if (option == PR_SET_NAME && result == 0)
        workers_rename(pthread_self(), (const char *)words[2]);
    return result;
}

/* Like libc, these read every argument that there might be. */

EXPORT int prctl(int option, ...) {
    long words[6] = {SYS_prctl, option};
    va_list rest;
    va_start(rest, option);
    for (unsigned i = 2; i < 6; i++) words[i] = va_arg(rest, long);
    va_end(rest);
    return (int)pass_prctl(call_prctl, words);
}

EXPORT long syscall(long number, ...) {
    long words[7] = {number};
    va_list rest;
    va_start(rest, number);
    for (unsigned i = 1; i < 7; i++) words[i] = va_arg(rest, long);
    va_end(rest);
    if (number == SYS_mlockall) return locking_lock_all((int)words[1]);
    if (number == SYS_prctl) return pass_prctl(call_syscall, words);
    if (number == SYS_seccomp && (int)words[1] == SECCOMP_SET_MODE_FILTER)
        return install_filter(CONFINED_TO_MEMORY, call_syscall, words);
    if (number == SYS_seccomp && (int)words[1] == SECCOMP_SET_MODE_STRICT && !(int)words[2])
        return install_filter(CONFINED_WHOLLY, call_syscall, words);
    if (UNLIKELY(profiler.settings.slow_ns)) return pending_pass_syscall(call_syscall, words);
    return call_syscall(words);
}

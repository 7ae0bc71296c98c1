#include "preload/wrap/process/endings.h"

#include "preload/leaks/leaks.h"
#include "preload/loader/dynamic.h"
#include "preload/output/snapshots.h"
#include "preload/state/profiler.h"
#include "preload/time/timed_thread.h"
#include "tagger/base/os.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): libc's names */
int __cxa_atexit(void (*function)(void *), void *argument, void *module);

bool endings_apply(void) {
    /* A child that never allocated and that libc didn't fork has nothing to tell. */
    if (!LOAD_ACQUIRE(fork_page.generation) && !fork_page.pid) return false;
    return profiler_may_act() && profiler_ready();
}

static void finish(bool ask_allocator) {
    timed_process_end_process();
    if (profiler.settings.leaks) leaks_scan_at_exit();
    snapshots_finish("exit", ask_allocator);
}

/* A signal is blocked while its handler runs. */
static bool may_be_in_handler(void) {
    uint64_t blocked = 0;
    OS_CALL(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof blocked);
    for (; blocked; blocked &= blocked - 1) {
        uintptr_t action[4] = {0}; /* the kernel's form, which starts with the handler */
        OS_CALL(SYS_rt_sigaction, __builtin_ctzl(blocked) + 1, NULL, action, sizeof blocked);
        if (action[0] > (uintptr_t)SIG_IGN) return true;
    }
    return false;
}

/* A handler may have interrupted the allocator where the gate doesn't show it: in a function with
 * no wrapper, such as malloc_trim, or anywhere when sampling. */
static void at_exit(void *unused __attribute__((unused))) {
    if (endings_apply()) finish(!profiler.heap.sample_bytes && !may_be_in_handler());
}

/* These endings are meant for signal handlers, so the allocator is not asked for its figures. */
static void at_abrupt_exit(void) {
    if (endings_apply()) finish(false);
}

void endings_open(void) {
    /* With no module named, this runs after every destructor. */
    __cxa_atexit(at_exit, NULL, NULL);
    at_quick_exit(at_abrupt_exit);
}

EXPORT void _exit(int status) {
    at_abrupt_exit();
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status) {
    at_abrupt_exit();
    NEXT(_Exit)(status);
    __builtin_unreachable();
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* The parent leaves by an _exit inside libc, and only the child, or a failure, comes back. */
EXPORT int daemon(int keep_folder, int keep_descriptors) {
    bool ending = endings_apply();
    uint32_t forks = profiler.forks;
    if (ending && profiler.settings.leaks) leaks_scan_at_exit();
    if (ending) snapshots_finish("exit", true);
    int result = NEXT(daemon)(keep_folder, keep_descriptors);
    if (ending && LOAD_ACQUIRE(fork_page.generation) && forks == profiler.forks)
        snapshots_resume("exec_failed");
    return result;
}

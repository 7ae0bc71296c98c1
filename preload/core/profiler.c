#include "preload/core/profiler.h"

#include "preload/alloc/deep.h"
#include "preload/alloc/next.h"
#include "preload/boundaries/boundaries.h"
#include "preload/core/cold.h"
#include "preload/core/environment.h"
#include "preload/core/gate.h"
#include "preload/hooks/hooks.h"
#include "preload/loader/dynamic.h"
#include "preload/loader/modules.h"
#include "preload/loader/symbols.h"
#include "preload/memory/mmap.h"
#include "preload/memory/resident.h"
#include "preload/memory/timeline.h"
#include "preload/process/endings.h"
#include "preload/process/files.h"
#include "preload/process/signals.h"
#include "preload/process/snapshots.h"
#include "preload/time/timekeeper.h"
#include "preload/unwind/check.h"
#include "preload/unwind/decode.h"
#include "preload/unwind/steps.h"
#include "tagger/base/os.h"
#include "tagger/base/text.h"
#include "tagger/heap/inherit.h"

#include <pthread.h>
#include <sys/mman.h>
#include <time.h>

struct profiler profiler;
struct fork_page fork_page;
_Thread_local struct self self = {.gate = GATE_UNUSED};

void profiler_next_generation(void) {
    STORE_RELEASE(fork_page.generation, 2 * atomic_fetch_add(&profiler.generations, 1) + 1);
}

bool profiler_in_own_process(void) {
    long pid = OS_CALL(SYS_getpid);
    return pid > 0 && (pid == fork_page.pid || (!fork_page.pid && !fork_page.generation));
}

void profiler_limit(const char *code, const char *subject, const char *text) {
    if (profiler.heap.ledger.view.header) ledger_limit(&profiler.heap.ledger, code, subject, text);
}

int64_t profiler_clock_us(int clock) {
    /* Not through the vDSO, which may fall back on the kernel or on a forbidden instruction. */
    struct timespec now = {0};
    OS_CALL(SYS_clock_gettime, clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static bool open_ledger(void) {
    long parent = OS_CALL(SYS_getppid);
    long pid = fork_page.pid ? fork_page.pid : OS_CALL(SYS_getpid);
    fork_page.pid = pid > 0 ? (uint32_t)pid : 0;
    profiler.identity.ppid = parent > 0 ? (uint32_t)parent : 0;
    profiler.identity.start_unix_us = profiler_clock_us(CLOCK_REALTIME);
    profiler.identity.start_monotonic_us = profiler_clock_us(CLOCK_MONOTONIC);
    return files_open();
}

static bool open_accounts(void) {
    mmap_open();
    timeline_open();
    if (heap_open(&profiler.heap, &profiler.rules) && workers_open() && steps_open()) return true;
    profiler_limit("uncounted", NULL, "heaptag had no memory to start with, and counted nothing");
    return false;
}

static bool open_first(void) {
    if (!environment_read()) return false;
    if (next.is_sanitizer || next.is_late) {
        environment_complain(profiler.identity.program,
                             next.is_late
                                 ? "heaptag was loaded after libc, so there is no profile; "
                                   "name it in LD_PRELOAD instead"
                                 : "it is built with a sanitizer, so it runs without a profile");
        return false;
    }
    os_single_threaded_flag = dynamic_first("__libc_single_threaded");
    /* Without this a child could write to its parent's ledger, so files_open keeps it private. */
    profiler.forks_seen = os_heeds_advice() &&
                          OS_CALL(SYS_madvise, &fork_page, sizeof fork_page, MADV_WIPEONFORK) == 0;
    struct module_record allocator;
    symbols_identify(next.module, &allocator);
    text_copy(profiler.identity.allocator, sizeof profiler.identity.allocator, allocator.name);
    profiler.heap.sample_bytes = profiler.identity.sample_bytes;
    blockmap_open(&profiler.heap.blocks, next.is_glibc ? 0 : 17);
    if (!open_ledger() || !open_accounts()) return false;
    environment_record_faults();
    timekeeping_open();
    boundaries_open();
    snapshots_open();
    return true;
}

static void open_unwinder(void *unused __attribute__((unused))) {
    walker_note_first_thread();
    if (!decode_open())
        profiler_limit("no_unwinder", "libunwind",
                       "it could not be set up, so each stack is only its innermost call");
}

static void start(void) {
    int saved_errno = errno;
    uintptr_t gate = gate_shut();
    profiler.state = PROFILER_STARTING;
    bool opened = open_first();
    if (opened) {
        cold_run(&cold_stack, open_unwinder, NULL);
        signals_open();
        profiler_next_generation();
    }
    profiler.state = opened ? PROFILER_ON : PROFILER_OFF;
    gate_restore(gate);
    errno = saved_errno;
}

/* The locks and tables that other threads were using at the fork are all made anew. */
static void open_in_child(void *unused __attribute__((unused))) {
    uint32_t parent = profiler.heap.ledger.view.header->pid;
    struct inheritance inheritance;
    inherit_begin(&profiler.heap, &inheritance);
    profiler.forks++;
    profiler.identity.forked = true;
    bool opened = open_ledger();
    if (opened) {
        /* The parent may be gone by now, as a daemon's is. */
        profiler.heap.ledger.view.header->identity.ppid = parent;
        inherit_finish(&profiler.heap, &inheritance);
        modules_after_fork();
        opened = open_accounts();
    }
    if (opened) {
        hooks_after_fork();
        deep_after_fork();
        snapshots_open();
        profiler_next_generation();
    } else {
        profiler.state = PROFILER_OFF;
    }
}

static void adopt_child(void) {
    lock_take(&fork_page.adoption_lock);
    if (!LOAD_RELAXED(fork_page.generation) && profiler.state == PROFILER_ON) {
        fork_page.forked_bare = !fork_page.pid;
        regions_after_fork();
        cold_after_fork();
        resident_after_fork();
        cold_run(&cold_stack, open_in_child, NULL);
    }
    lock_release(&fork_page.adoption_lock);
}

bool profiler_prepare(void) {
    /* The start comes before the second thread, since making a thread allocates. */
    if (profiler.state == PROFILER_UNSTARTED)
        start();
    else if (profiler.state == PROFILER_ON)
        adopt_child();
    return LOAD_ACQUIRE(fork_page.generation) != 0;
}

static void after_libc_fork(void) {
    if (!profiler.forks_seen && fork_page.generation) memset(&fork_page, 0, sizeof fork_page);
    long pid = OS_CALL(SYS_getpid);
    if (pid > 0) fork_page.pid = (uint32_t)pid;
    fork_page.forked_bare = false;
    resident_after_fork();
}

/* What can't be done from inside the first malloc, which may come before this. */
__attribute__((constructor)) static void finish_starting(void) {
    int saved_errno = errno;
    bool on = profiler_ready();
    uintptr_t gate = gate_shut();
    if (!next.is_late) environment_hand_down();
    if (on) {
        if (profiler.settings.check_stacks) check_open();
        modules_read_ahead();
        pthread_atfork(NULL, NULL, after_libc_fork);
        endings_open();
        next_note_bypass();
        hooks_open();
    }
    gate_restore(gate);
    if (on) timekeeping_start_main_thread();
    errno = saved_errno;
}

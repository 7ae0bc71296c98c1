/* Starting the profiler, in three steps: while the loader relocates this library, at the program's
 * first call of a wrapper, and in the constructor. A forked child starts again at its first call.
 */
#include "preload/start/start.h"

#include "preload/allocators/allocators.h"
#include "preload/heap/deep.h"
#include "preload/heap/give_back.h"
#include "preload/hooks/hooks.h"
#include "preload/leaks/leaks.h"
#include "preload/loader/dynamic.h"
#include "preload/loader/next.h"
#include "preload/loader/sanitizers.h"
#include "preload/loader/symbols.h"
#include "preload/loader/withdraw.h"
#include "preload/output/files.h"
#include "preload/output/resident.h"
#include "preload/output/snapshots.h"
#include "preload/output/timeline.h"
#include "preload/protocols/boundaries/boundaries.h"
#include "preload/protocols/boundaries/http/http.h"
#include "preload/scripts/scripts.h"
#include "preload/start/environment.h"
#include "preload/start/moves.h"
#include "preload/state/cold.h"
#include "preload/state/errand.h"
#include "preload/state/gate.h"
#include "preload/time/timed_thread.h"
#include "preload/unwind/check.h"
#include "preload/unwind/decode.h"
#include "preload/unwind/modules.h"
#include "preload/unwind/steps.h"
#include "preload/workers/worker.h"
#include "preload/wrap/loads/deep_calls.h"
#include "preload/wrap/memory/mmap.h"
#include "preload/wrap/process/endings.h"
#include "preload/wrap/process/signals.h"
#include "tagger/base/os.h"
#include "tagger/base/text.h"
#include "tagger/heap/inherit.h"

#include <pthread.h>
#include <sys/mman.h>
#include <time.h>

static const char *stays_off_because;
LASTING bool start_is_loaded;
static bool attach_was_whole;

static void note_attached(void) {
    if (!profiler.attached) return;
    profiler_limit(
        LIMIT_ATTACHED, NULL,
        "everything is counted from the attach, and blocks from before it are in no figure");
    if (!attach_was_whole)
        profiler_limit(LIMIT_UNCOUNTED, NULL,
                       "some library's calls could not be turned to heaptag, and are not counted");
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
    leaks_open();
    timeline_open();
    give_back_open();
    moves_open();
    if (heap_open(&profiler.heap, &profiler.rules) && workers_open() && steps_open()) return true;
    profiler_limit(LIMIT_UNCOUNTED, NULL,
                   "heaptag had no memory to start with, and counted nothing");
    return false;
}

static bool open_first(void) {
    if (!environment_read()) return false;
    if (stays_off_because) {
        profiler_complain(profiler.identity.program, stays_off_because);
        return false;
    }
    os_single_threaded_flag = dynamic_first("__libc_single_threaded");
    /* Without this a child could write to its parent's ledger, so files_open keeps it private. */
    profiler.forks_seen = os_heeds_advice() &&
                          OS_CALL(SYS_madvise, &fork_page, sizeof fork_page, MADV_WIPEONFORK) == 0;
    struct module_record allocator;
    symbols_identify(allocators_of_malloc(), &allocator);
    text_copy(profiler.identity.allocator, sizeof profiler.identity.allocator, allocator.name);
    profiler.heap.sample_bytes = profiler.identity.sample_bytes;
    /* The check compares whole stacks. */
    if (!profiler.settings.check_stacks)
        profiler.heap.stack_budget = profiler.settings.stack_memory;
    blockmap_open(&profiler.heap.blocks, next.is_glibc ? 0 : COARSE_FROM_PACKED);
    if (!open_ledger() || !open_accounts()) return false;
    note_attached();
    environment_record_faults();
    timed_process_open();
    http_open();
    boundaries_open();
    scripts_open();
    snapshots_open();
    return true;
}

static void open_unwinder(void *unused __attribute__((unused))) {
    walker_note_first_thread();
    if (!decode_open())
        profiler_limit(LIMIT_NO_UNWINDER, "libunwind",
                       "it could not be set up, so each stack is only its innermost call");
}

/* `then` is done before anything is counted. */
static bool start(void (*then)(void)) {
    int saved_errno = errno;
    uintptr_t gate = gate_shut();
    profiler.state = PROFILER_STARTING;
    bool opened = open_first();
    if (opened) {
        cold_run(&cold_stack, open_unwinder, NULL);
        signals_open();
        then();
        profiler_next_generation();
    }
    profiler.state = opened ? PROFILER_ON : PROFILER_OFF;
    gate_restore(gate);
    errno = saved_errno;
    return opened;
}

static void nothing(void) {}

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
        note_attached();
        hooks_after_fork();
        deep_after_fork();
        deep_calls_after_fork();
        allocators_after_fork();
        scripts_after_fork();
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

static bool prepare(void) {
    /* The start comes before the second thread, since making a thread allocates. */
    if (profiler.state == PROFILER_UNSTARTED)
        start(nothing);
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

/* In the parent, since the child may make no system call to say so itself. */
static void note_confined_child(void) {
    if (os_confinement() != CONFINED_NOT && LOAD_ACQUIRE(fork_page.generation) && !lock_any_held())
        profiler_limit(LIMIT_CHILD_UNWRITABLE, NULL,
                       "a forked child has no profile, as its parent had confined itself");
}

/* The loader calls this to relocate `resolved`: after the libraries behind this one are relocated,
 * and before the executable is. There is no TLS yet, so no errno and no lock. */
__attribute__((used)) static void (*resolve(void))(void) {
    profiler.prepare = prepare;
    dynamic_open();
    if (!dynamic_is_ahead_of_libc())
        stays_off_because =
            "heaptag was loaded after libc, so there is no profile; name it in LD_PRELOAD instead";
    /* With dlmopen, the libc beside it is bound to its wrappers already. */
    if (!dynamic_own_module()->l_prev) {
        withdraw_all();
        return nothing;
    }
    next_find();
    if (dynamic_is_ahead_of_libc() && sanitizers_present()) {
        stays_off_because = "it is built with a sanitizer, so it runs without a profile";
        sanitizers_give_way();
    } else {
        withdraw_unbacked();
        if (dynamic_is_ahead_of_libc()) allocators_look_ahead();
    }
    return nothing;
}

/* Not static: clang would export it, and have it resolved before this library's imports are. */
INTERNAL void resolved(void) __attribute__((ifunc("resolve")));
__attribute__((used, retain)) static void (*const resolve_at_relocation)(void) = resolved;

/* What can't be done from inside the first malloc. The gate is shut. */
static void follow_program(void) {
    static LASTING bool registered;
    if (profiler.settings.check_stacks) check_open();
    modules_read_ahead();
    scripts_look_ahead();
    if (!registered) {
        pthread_atfork(profiler_note_child, note_confined_child, after_libc_fork);
        endings_open();
    }
    registered = true;
    allocators_open();
    hooks_open();
}

__attribute__((constructor)) static void finish_starting(void) {
    if (stays_off_because && errand_is_under_way()) {
        stays_off_because = NULL;
        profiler.state = PROFILER_OFF; /* until the errand says otherwise */
        start_is_loaded = true;
        return;
    }
    if (!dynamic_is_ahead_of_libc()) withdraw_all();
    start_is_loaded = true;
    int saved_errno = errno;
    bool on = profiler_ready();
    uintptr_t gate = gate_shut();
    if (dynamic_is_ahead_of_libc()) environment_hand_down();
    if (on) follow_program();
    gate_restore(gate);
    if (on) timed_process_start_main_thread();
    errno = saved_errno;
}

bool start_attached(bool rebound) {
    stays_off_because = NULL;
    attach_was_whole = rebound;
    return start(follow_program);
}

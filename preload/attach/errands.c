/* What `heaptag attach` and `heaptag detach` have a thread of the program do. It holds the loader's
 * lock throughout, with its signals blocked, while the other threads run. */
#include "preload/attach/afresh.h"
#include "preload/attach/rebind.h"
#include "preload/hooks/hooks.h"
#include "preload/loader/dynamic.h"
#include "preload/loader/extents.h"
#include "preload/loader/next.h"
#include "preload/loader/sanitizers.h"
#include "preload/output/files.h"
#include "preload/output/resident.h"
#include "preload/output/snapshots.h"
#include "preload/scripts/scripts.h"
#include "preload/start/environment.h"
#include "preload/start/start.h"
#include "preload/state/cold.h"
#include "preload/state/errand.h"
#include "preload/time/slow.h"
#include "preload/wrap/process/signals.h"

/* From the first change to the program until the release. A forked child has it too. */
static LASTING bool engaged;
static LASTING bool releasing; /* so what its variables point to may be gone */
static LASTING long last_errands_pid;

static void rebind_all(void *whole) {
    *(bool *)whole = rebind_to_wrappers();
}

static bool start_with_settings(void) {
    char *settings = os_map(ERRAND_SETTINGS_MAX);
    if (!settings) return false;
    bool started = errand_ask(ASK_SETTINGS, (uintptr_t)settings, ERRAND_SETTINGS_MAX) > 0;
    environment_give(settings);
    /* Every call is wrapped before any is counted, or a free could be missed. */
    bool whole = false;
    if (started) cold_run(&cold_stack, rebind_all, &whole);
    started = started && start_attached(whole);
    environment_give(NULL);
    os_unmap(settings, ERRAND_SETTINGS_MAX);
    return started;
}

static enum errand_outcome attach(void) {
    if (engaged) return profiler.state == PROFILER_ON ? OUTCOME_ATTACHED : OUTCOME_UNRELEASED;
    if (sanitizers_present()) return OUTCOME_SANITIZED;
    if (!afresh_remember()) return OUTCOME_NOT_STARTED;
    engaged = true;
    last_errands_pid = OS_CALL(SYS_getpid);
    profiler.attached = true;
    os_detect_locked_mappings();
    extents_follow_loader();
    return start_with_settings() ? OUTCOME_DONE : OUTCOME_NOT_STARTED;
}

static void undo_changes(void *undone) {
    scripts_close();
    bool rebound = rebind_back();
    *(bool *)undone = hooks_close() && rebound;
}

/* A child that was forked during an errand has half of its changes, and may have copies of locks
 * that are held. So each step here can be taken again, and from any state. */
static enum errand_outcome detach(void) {
    if (!engaged) return OUTCOME_NOT_ATTACHED;
    if (releasing) return OUTCOME_DONE;
    os_confine(CONFINED_NOT); /* the command has read the filter */
    if (profiler.state == PROFILER_ON && profiler_ready()) {
        timed_process_end_process();
        slow_close();
        snapshots_finish("detach", false);
    }
    long pid = OS_CALL(SYS_getpid);
    if (pid != last_errands_pid && !fork_page.generation) {
        regions_after_fork();
        cold_after_fork();
    }
    last_errands_pid = pid;
    profiler.state = PROFILER_OFF;
    fork_page.generation = 0;
    signals_close();
    bool undone = false;
    cold_run(&cold_stack, undo_changes, &undone);
    return undone ? OUTCOME_DONE : OUTCOME_BUSY;
}

static enum errand_outcome release(void) {
    if (!engaged) return OUTCOME_NOT_ATTACHED;
    if (profiler.state != PROFILER_OFF) return OUTCOME_ATTACHED;
    /* A child that was forked in the middle of this keeps whatever was left. */
    bool again = releasing;
    releasing = true;
    if (!again) {
        timed_process_close();
        workers_close();
        files_close();
        resident_after_fork();
    }
    next_find(); /* `next` may lead through the stubs of an allocator */
    afresh_reset(!again);
    engaged = releasing = false;
    return OUTCOME_DONE;
}

static enum errand_outcome run(long errand) {
    /* One that the program loaded itself has withdrawn its wrappers. */
    if (dynamic_is_ahead_of_libc() || !dynamic_symbol(dynamic_own_module(), "malloc"))
        return OUTCOME_PRELOADED;
    if (gate_is_shut() || lock_any_held() || self.hook_work) return OUTCOME_BUSY;
    if (errand == ERRAND_ATTACH) return attach();
    return errand == ERRAND_DETACH ? detach() : release();
}

/* The library's ELF entry point. */
INTERNAL __attribute__((used)) void errand_entry(void) {
    /* Not through OS_CALL, which refuses once the program has installed a filter. */
    long errand =
        ANSWER_BASE - cpu_system_call(SYS_getpid, (long)ERRAND_MARK, ASK_ERRAND, 0, 0, 0, 0);
    if (errand < ERRAND_ATTACH || errand > ERRAND_RELEASE) return;
    if (!start_is_loaded) {
        cpu_system_call(SYS_getpid, (long)ERRAND_MARK, TELL_OUTCOME, OUTCOME_HALF_LOADED, 0, 0, 0);
        return;
    }
    struct errand_storage storage = afresh_storage();
    cpu_system_call(SYS_getpid, (long)ERRAND_MARK, TELL_OUTCOME, run(errand), (long)&storage, 0, 0);
}

/* The steps that concern every thread of the target. */
#include <sys/syscall.h>
#include <unistd.h>

#include "report/attach/errand.h"
#include "report/attach/whereabouts.h"

enum { EDIT_PATIENCE_US = 1000000, LEAVE_PATIENCE_US = 5000000, BETWEEN_TRIES_US = 200 };

struct crowd {
    ARRAY(struct tracee) stopped;
    struct pids seen;
};

static bool is_new(struct pids *seen, pid_t tid) {
    array_each (known, seen)
        if (*known == tid) return false;
    *array_add(seen) = tid;
    return true;
}

/* False if it is inside an edit, or can't be looked at. */
static bool hold(struct target *target, struct crowd *crowd, pid_t tid,
                 const struct code_edit *edits, size_t count) {
    struct blocked_call call = process_blocked_call(tid);
    if (call_would_end_short(&call)) return !address_is_inside(call.address, edits, count);
    struct tracee tracee;
    struct failure ignored;
    enum stop_result result = tracee_stop(&tracee, tid, &ignored);
    if (result != STOPPED) return result == STOP_GONE;
    *array_add(&crowd->stopped) = tracee;
    return !thread_is_inside(target, &tracee, edits, count);
}

/* A thread may make another until it is stopped. */
static bool hold_all(struct target *target, struct crowd *crowd, const struct code_edit *edits,
                     size_t count) {
    bool clear = true;
    for (size_t before = 0; clear && before != crowd->seen.count;) {
        before = crowd->seen.count;
        struct pids threads = process_threads(target->pid);
        array_each (tid, &threads)
            clear =
                clear && (!is_new(&crowd->seen, *tid) || hold(target, crowd, *tid, edits, count));
        free(threads.rows);
    }
    return clear;
}

static bool poke_all(const struct tracee *tracee, const struct code_edit *edits, size_t count) {
    bool written = true;
    for (size_t i = 0; written && i < count; i++)
        written = edits[i].size <= sizeof edits[i].bytes &&
                  tracee_poke(tracee, edits[i].address, edits[i].bytes, edits[i].size);
    return written;
}

bool threads_edit_code(struct target *target, const struct tracee *borrowed,
                       const struct code_edit *edits, size_t count) {
    bool may_be_running = false, done = false;
    for (size_t i = 0; i < count; i++) may_be_running |= edits[i].span != 0;
    if (!may_be_running) return poke_all(borrowed, edits, count);
    if (thread_was_inside(borrowed, edits, count)) return false;
    for (int64_t start_us = monotonic_us(); monotonic_us() - start_us < EDIT_PATIENCE_US;
         usleep(BETWEEN_TRIES_US)) {
        struct crowd crowd = {0};
        *array_add(&crowd.seen) = borrowed->tid;
        bool clear = hold_all(target, &crowd, edits, count);
        done = clear && poke_all(borrowed, edits, count);
        array_each (tracee, &crowd.stopped) tracee_resume(tracee);
        free(crowd.stopped.rows);
        free(crowd.seen.rows);
        if (clear) break;
    }
    return done;
}

bool threads_hold_allocator(struct target *target, const struct tracee *borrowed) {
    uint64_t handled = strtoull(process_status(borrowed->tid, "SigCgt"), NULL, 16);
    struct pids threads = process_threads(target->pid);
    bool held = false;
    for (size_t i = 0; i < threads.count && !held; i++) {
        pid_t tid = threads.rows[i];
        long call = process_blocked_call(tid).number;
        struct tracee tracee;
        struct failure ignored;
        if (tid == borrowed->tid ||
            (call != SYS_rt_sigsuspend && call != SYS_futex && call != SYS_pause && call != -1) ||
            !(strtoull(process_status(tid, "SigBlk"), NULL, 16) & handled) ||
            tracee_stop(&tracee, tid, &ignored) != STOPPED)
            continue;
        held = thread_is_held_in_allocator(target, &tracee);
        tracee_resume(&tracee);
    }
    free(threads.rows);
    return held;
}

/* Thread-local variables */

static void reset_variables(const struct target *target, pid_t tid, uint64_t thread_pointer) {
    enum { STORAGE_MAX = 4096 };
    const struct errand_storage *storage = &target->storage;
    char bytes[STORAGE_MAX] = "";
    if (storage->image_size <= storage->size && storage->size <= sizeof bytes &&
        process_read(tid, storage->image, bytes, storage->image_size))
        process_write(tid, thread_pointer + (uint64_t)storage->offset, bytes, storage->size);
}

/* It lies at one place in every thread's descriptor, and asking for it stops nothing. */
static uint64_t robust_list_of(pid_t tid) {
    uint64_t head = 0;
    size_t size;
    syscall(SYS_get_robust_list, tid, &head, &size);
    return head;
}

/* `robust_offset` is learnt from the threads that can be stopped. */
static bool see_out(struct target *target, pid_t tid, uint64_t *robust_offset) {
    struct blocked_call call = process_blocked_call(tid);
    if (call_would_end_short(&call)) {
        uint64_t head = robust_list_of(tid);
        bool left = *robust_offset && head &&
                    dwfl_addrmodule(target->modules, call.address) != target->heaptag;
        if (left) reset_variables(target, tid, head - *robust_offset);
        return left;
    }
    struct tracee tracee;
    struct failure ignored;
    enum stop_result result = tracee_stop(&tracee, tid, &ignored);
    if (result != STOPPED) return result == STOP_GONE;
    uint64_t thread_pointer = REGISTER_THREAD(&tracee.stopped), head = robust_list_of(tid);
    bool left = thread_has_left_library(target, &tracee);
    /* One that libc didn't make has no such variables. */
    if (head > thread_pointer && head - thread_pointer < (uint64_t)getpagesize()) {
        *robust_offset = head - thread_pointer;
        if (left) reset_variables(target, tid, thread_pointer);
    }
    tracee_resume(&tracee);
    return left;
}

/* One that is made later never finds profiling on. */
bool threads_see_out(struct target *target, struct failure *failure) {
    struct pids waiting = process_threads(target->pid);
    uint64_t robust_offset = 0;
    for (int64_t start_us = monotonic_us();
         waiting.count && monotonic_us() - start_us < LEAVE_PATIENCE_US; usleep(BETWEEN_TRIES_US)) {
        size_t kept = 0;
        array_each (tid, &waiting)
            if (!see_out(target, *tid, &robust_offset)) waiting.rows[kept++] = *tid;
        waiting.count = kept;
    }
    if (waiting.count)
        fail(failure,
             "counting has ended, but thread %d is still inside heaptag, whose memory stays "
             "until another `heaptag detach`",
             waiting.rows[0]);
    free(waiting.rows);
    return !waiting.count;
}

#include "report/attach/errand.h"

#include <dlfcn.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "report/attach/courier.h"
#include "report/attach/whereabouts.h"

enum {
    PATIENCE_US = 10000000,
    STOPPED_PATIENCE_US = 1000000,
    REFRESH_US = 100000,
    LOCK_WAIT_NS = 10000000
};

struct journey {
    struct target *target;
    const struct errand_plan *plan;
    struct tracee tracee;
    bool told;
    enum errand_outcome outcome;
    struct failure *failure;
};

enum ending { ENDED_WELL, ENDED_TOO_SOON, ENDED_BADLY };

int64_t monotonic_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static bool make_edits(struct journey *journey, uint64_t address, uint64_t count) {
    enum { EDITS_MAX = 1 << 20 };
    if (count > EDITS_MAX) return false;
    struct code_edit *edits = xcalloc(count, sizeof *edits);
    bool made = process_read(journey->tracee.tid, address, edits, count * sizeof *edits) &&
                threads_edit_code(journey->target, &journey->tracee, edits, count);
    free(edits);
    return made;
}

static long answer(struct journey *journey, uint64_t question, uint64_t first, uint64_t second) {
    const struct errand_plan *plan = journey->plan;
    pid_t tid = journey->tracee.tid;
    if (question == ASK_ERRAND) return plan->errand;
    if (question == ASK_EDITS) return make_edits(journey, first, second);
    if (question == ASK_SETTINGS)
        return plan->settings_size < second &&
               process_write(tid, first, plan->settings, plan->settings_size);
    journey->outcome = (enum errand_outcome)first;
    journey->told =
        question == TELL_OUTCOME && (!second || process_read(tid, second, &journey->target->storage,
                                                             sizeof(struct errand_storage)));
    return 0;
}

static enum ending lost(struct journey *journey, enum tracee_event event) {
    if (event == EVENT_NONE) {
        /* It would stop at its next call, and wait for us. Only our exit lets it go on. */
        fprintf(stderr, "heaptag: thread %d is waiting for a lock, and will finish by itself\n",
                journey->tracee.tid);
        exit(2);
    }
    tracee_resume(&journey->tracee);
    fail(journey->failure, "it ended meanwhile");
    return ENDED_BADLY;
}

static enum ending explain_load(struct journey *journey, uint64_t error) {
    char text[512] = "";
    for (size_t i = 0; i + 1 < sizeof text &&
                       process_read(journey->tracee.tid, error + i, text + i, 1) && text[i];)
        i++;
    fail(journey->failure, "it could not load %s%s%s", journey->plan->library, *text ? ": " : "",
         text);
    return ENDED_BADLY;
}

/* The courier would go home by itself. But only the kernel can tell whether a signal that came
 * meanwhile should break off the thread's call, so the thread is put back where it was stopped. */
static enum ending bring_home(struct journey *journey, uint64_t orders) {
    uint64_t error = 0;
    process_read(journey->tracee.tid, orders + offsetof(struct courier_orders, error), &error,
                 sizeof error);
    enum ending ending = error ? explain_load(journey, error)
                         : journey->told && journey->outcome != OUTCOME_BUSY ? ENDED_WELL
                                                                             : ENDED_TOO_SOON;
    registers now;
    uint64_t ended = journey->target->spare_code + courier_code().ended;
    if (tracee_settle(&journey->tracee) && tracee_get(&journey->tracee, &now) &&
        REGISTER_ADDRESS(&now) == ended)
        tracee_set(&journey->tracee, &journey->tracee.stopped);
    tracee_resume(&journey->tracee);
    return ending;
}

/* A collector that stops the world may hold a lock that the errand needs, until this thread too has
 * answered its signal. So a thread that sleeps with a signal waiting gets its own mask back. */
static enum tracee_event wait_for_step(struct journey *journey, uint64_t orders, int *signal) {
    struct tracee *tracee = &journey->tracee;
    for (int i = 0; i < WAIT_SECONDS * BRIEF_WAITS_A_SECOND; i++) {
        enum tracee_event event = tracee_wait_briefly(tracee, signal);
        uint64_t mask = UINT64_MAX;
        if (event != EVENT_NONE) return event;
        process_read(tracee->tid, orders + offsetof(struct courier_orders, signals_before), &mask,
                     sizeof mask);
        if (*process_status(tracee->tid, "State") != 'S' ||
            !(strtoull(process_status(tracee->tid, "SigPnd"), NULL, 16) & ~mask))
            continue;
        tracee_interrupt(tracee);
        event = tracee_wait(tracee, signal);
        tracee_set_mask(tracee, mask);
        tracee_note_handler(tracee);
        return event;
    }
    return EVENT_NONE;
}

static bool is_alone(pid_t pid) {
    return process_status_number(pid, "Threads") == 1;
}

/* A lone thread waits for a lock only if a thread of its parent held that at the fork, as dlclose
 * holds the one on exit handlers. No one would ever let it go. */
static void free_orphaned_lock(const struct journey *journey, const registers *entering) {
    if (registers_wait_for_lock(entering) && register_argument(entering, 1) & FUTEX_PRIVATE_FLAG &&
        is_alone(journey->target->pid))
        process_write(journey->tracee.tid, register_argument(entering, 0), &(int){0}, sizeof(int));
}

static enum ending follow(struct journey *journey, uint64_t orders) {
    const struct tracee *tracee = &journey->tracee;
    uint64_t code = journey->target->spare_code;
    bool begun = false, in_call = false;
    for (int signal = 0;;) {
        tracee_step(tracee, signal);
        enum tracee_event event = wait_for_step(journey, orders, &signal);
        registers now;
        if (event >= EVENT_GONE || !tracee_get(tracee, &now)) return lost(journey, event);
        if (event == EVENT_SIGNAL && !begun) {
            tracee_set(tracee, &tracee->stopped);
            tracee_resume_with(tracee, signal);
            return ENDED_TOO_SOON;
        }
        if (event != EVENT_SIGNAL) signal = 0;
        if (event != EVENT_CALL) continue;
        in_call = !in_call;
        if (in_call) {
            free_orphaned_lock(journey, &now);
            continue;
        }
        begun = true;
        if (REGISTER_ADDRESS(&now) == code + courier_code().ended)
            return bring_home(journey, orders);
        if (REGISTER_CALL(&now) != SYS_getpid || register_argument(&now, 0) != ERRAND_MARK)
            continue;
        REGISTER_RESULT(&now) = (uint64_t)(ANSWER_BASE - answer(journey, register_argument(&now, 1),
                                                                register_argument(&now, 2),
                                                                register_argument(&now, 3)));
        tracee_set(tracee, &now);
    }
}

static void write_orders(struct courier_orders *orders, const struct journey *journey) {
    const struct target *target = journey->target;
    const unsigned from_libc = 0x80000000; /* __RTLD_DLOPEN */
    *orders = (struct courier_orders){
        .errno_location = target->errno_location,
        .timed_lock = target->timed_lock,
        .unlock = target->unlock,
        .dlopen = target->dlopen,
        .dlerror = target->dlerror,
        .loader_lock = target->loader_lock,
        .pending_error_offset = target->pending_error_offset,
        /* Global, so that libraries that come later find the functions of heaptag.h. */
        .dlopen_mode = RTLD_NOW | RTLD_GLOBAL | (target->dlopen_is_private ? from_libc : 0),
        .blocked_signals = ERRAND_BLOCKED_SIGNALS,
    };
    clock_gettime(CLOCK_REALTIME, &orders->lock_deadline);
    long ns = orders->lock_deadline.tv_nsec + LOCK_WAIT_NS;
    orders->lock_deadline =
        (struct timespec){orders->lock_deadline.tv_sec + ns / 1000000000, ns % 1000000000};

    const struct process_mapping *library = library_mapping(&target->mappings);
    Elf64_Ehdr header;
    if (library && process_read(target->pid, library->start, &header, sizeof header)) {
        orders->entry = library->start + header.e_entry;
    } else {
        orders->entry = journey->plan->entry;
        snprintf(orders->path, sizeof orders->path, "%s", journey->plan->library);
    }
}

/* Until its registers are set, all that has changed is memory that nothing uses. */
static enum ending send(struct journey *journey) {
    const struct tracee *tracee = &journey->tracee;
    struct courier_orders orders;
    struct courier_code code = courier_code();
    registers sent;
    write_orders(&orders, journey);
    journey->told = false;
    if (tracee_poke(tracee, journey->target->spare_code, code.bytes, code.size) &&
        courier_prepare(tracee->tid, &tracee->stopped, &orders, journey->target->spare_code,
                        &sent) &&
        tracee_set(tracee, &sent))
        return follow(journey, REGISTER_STACK(&sent));
    tracee_resume(tracee);
    return ENDED_TOO_SOON;
}

static enum ending try_thread(struct journey *journey, pid_t tid, int64_t *pause_us) {
    struct blocked_call call = process_blocked_call(tid);
    /* One that is in vfork or waiting for a disk would not stop. */
    if (call_would_end_short(&call) || *process_status(tid, "State") == 'D') return ENDED_TOO_SOON;
    enum stop_result result = tracee_stop(&journey->tracee, tid, journey->failure);
    if (result != STOPPED) return result == STOP_GONE ? ENDED_TOO_SOON : ENDED_BADLY;
    int64_t stopped_us = monotonic_us();
    enum ending ending = ENDED_TOO_SOON;
    /* Only the errand that loads the library allocates. */
    if (thread_may_be_borrowed(journey->target, &journey->tracee) &&
        (journey->target->heaptag || !threads_hold_allocator(journey->target, &journey->tracee)))
        ending = send(journey);
    else
        tracee_resume(&journey->tracee);
    int64_t held_us = monotonic_us() - stopped_us;
    if (held_us > *pause_us) *pause_us = held_us;
    return ending;
}

bool errand_run(struct target *target, const struct errand_plan *plan, enum errand_outcome *outcome,
                int64_t *pause_us, struct failure *failure) {
    struct journey journey = {.target = target, .plan = plan, .failure = failure};
    enum ending ending = ENDED_TOO_SOON;
    int64_t start_us = monotonic_us(), refreshed_us = start_us;
    while (ending == ENDED_TOO_SOON) {
        int64_t waited_us = monotonic_us() - start_us;
        if (waited_us > STOPPED_PATIENCE_US && *process_status(target->pid, "State") == 'T')
            return fail(failure, "it is stopped inside the allocator or the loader; let it "
                                 "continue, or stop it again at another point");
        if (waited_us > STOPPED_PATIENCE_US && is_alone(target->pid) &&
            loader_was_abandoned(target))
            return fail(failure, "it was forked just as its parent loaded a library, so its loader "
                                 "can't be used; its successor's can");
        if (waited_us > PATIENCE_US && target->allocator_is_linked_in)
            return fail(
                failure,
                "its allocator is linked in, so only a thread in a system call is surely outside "
                "it, and in %d seconds none was; start it with `heaptag run` instead",
                PATIENCE_US / 1000000);
        if (waited_us > PATIENCE_US)
            return fail(failure,
                        "in %d seconds no thread was at a safe point, outside the allocator and "
                        "the loader; try again",
                        PATIENCE_US / 1000000);
        if (monotonic_us() - refreshed_us > REFRESH_US) {
            if (!target_refresh(target)) return fail(failure, "it ended meanwhile");
            refreshed_us = monotonic_us();
        }
        if (target->heaptag && !library_is_mapped_whole(&target->mappings)) {
            *outcome = OUTCOME_HALF_LOADED;
            return true;
        }
        struct pids threads = process_threads(target->pid);
        for (size_t i = 0; i < threads.count && ending == ENDED_TOO_SOON; i++)
            ending = try_thread(&journey, threads.rows[i], pause_us);
        free(threads.rows);
        if (ending == ENDED_TOO_SOON) usleep(200);
    }
    *outcome = journey.outcome;
    target_refresh(target);
    return ending == ENDED_WELL;
}

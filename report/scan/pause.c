#include "report/scan/pause.h"

#include <string.h>
#include <unistd.h>

enum { STUCK_LOOKS = 50, BETWEEN_LOOKS_US = 1000 };

static int64_t switches_of(pid_t tid) {
    return process_status_number(tid, "voluntary_ctxt_switches") +
           process_status_number(tid, "nonvoluntary_ctxt_switches");
}

/* Of a sleeper's registers, only the arguments of its call can be had. */
static bool sleeps(struct pause *pause, pid_t tid, struct thread_state *state) {
    if (!call_would_end_short((struct blocked_call[]){process_blocked_call(tid)})) return false;
    struct sleeper sleeper = {tid, .switches = switches_of(tid)};
    sleeper.call = process_blocked_call(tid);
    *array_add(&pause->sleepers) = sleeper;
    *state = (struct thread_state){.word_count = COUNT_OF(sleeper.call.arguments)};
    memcpy(state->words, sleeper.call.arguments, sizeof sleeper.call.arguments);
    return true;
}

/* A thread that waits for a disk or a vfork would stop only afterwards, and the others with it. */
static bool is_stuck(pid_t tid) {
    int64_t switches = 0;
    for (int look = 0; *process_status(tid, "State") == 'D'; look++) {
        if (!look) switches = switches_of(tid);
        if (switches != switches_of(tid)) break;
        if (look == STUCK_LOOKS) return true;
        usleep(BETWEEN_LOOKS_US);
    }
    return false;
}

static bool hold(struct pause *pause, pid_t tid, struct picture *picture, struct failure *failure) {
    struct thread_state state;
    if (!sleeps(pause, tid, &state)) {
        if ((pause->met_stuck = is_stuck(tid)))
            return fail(failure,
                        "thread %d is in a wait that nothing interrupts, as for a disk, and the "
                        "others would stand still until it ends; try again",
                        tid);
        struct tracee tracee;
        enum stop_result result = tracee_stop(&tracee, tid, failure);
        if (result != STOPPED) return result == STOP_GONE;
        *array_add(&pause->stopped) = tracee;
        if (!cpu_read_thread(tid, &state)) return fail(failure, "it ended during the scan");
    }
    const char *trouble = picture_add_thread(picture, tid, &state);
    return !trouble || failed(failure, trouble);
}

/* A thread may start another before it is stopped, so the list is read until it has no news. */
bool pause_begin(struct pause *pause, pid_t pid, struct picture *picture, struct failure *failure) {
    bool good = true;
    for (size_t before = SIZE_MAX; good && pause->seen.count != before;) {
        before = pause->seen.count;
        struct pids threads = process_threads(pid);
        array_each (tid, &threads) {
            if (!good || map_get(&pause->seen, (uint64_t)*tid)) continue;
            *map_slot(&pause->seen, (uint64_t)*tid) = true;
            good = hold(pause, *tid, picture, failure);
        }
        free(threads.rows);
    }
    picture->unread_threads = (uint32_t)pause->sleepers.count;
    return good;
}

bool pause_has_held(const struct pause *pause) {
    array_each (sleeper, &pause->sleepers)
        if (!call_would_end_short(&sleeper->call) ||
            process_blocked_call(sleeper->tid).number != sleeper->call.number ||
            switches_of(sleeper->tid) != sleeper->switches)
            return false;
    return true;
}

void pause_end(struct pause *pause) {
    array_each (tracee, &pause->stopped) tracee_resume(tracee);
    free(pause->stopped.rows);
    free(pause->sleepers.rows);
    map_free(&pause->seen);
}

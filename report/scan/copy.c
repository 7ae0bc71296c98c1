/* The command's half of preload/cpu/x86_64/copier.S. At every step, the thread would come back to
 * the program by itself if this command were killed. */
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "report/scan/pause.h"

enum { COPIER_STACK_BYTES = 256, COPIER_CODE_BYTES = 512 };

/* A thread must not leave a restartable sequence and come back, which the kernel would not see. */
static bool is_in_sequence(pid_t tid) {
    enum { GET_RSEQ_CONFIGURATION = 0x420f, SEQUENCE_OFFSET = 8 };
    uint64_t configuration[3] = {0}, sequence = 0;
    if (syscall(SYS_ptrace, GET_RSEQ_CONFIGURATION, tid, sizeof configuration, configuration) > 0 &&
        configuration[0])
        process_read(tid, configuration[0] + SEQUENCE_OFFSET, &sequence, sizeof sequence);
    return sequence != 0;
}

/* One that was waiting loses nothing by it. None will do while an earlier command's copier runs. */
static struct tracee *choose(struct pause *pause, uint64_t copier) {
    struct tracee *chosen = NULL;
    array_each (tracee, &pause->stopped) {
        if (REGISTER_ADDRESS(&tracee->stopped) - copier < COPIER_CODE_BYTES) return NULL;
        if (tracee_was_blocked(tracee) || (!chosen && !is_in_sequence(tracee->tid)))
            chosen = tracee;
    }
    return chosen;
}

static bool send_to_copier(const struct tracee *tracee, uint64_t copier, uint64_t mask) {
    registers going = tracee->stopped;
    if (tracee_was_blocked(tracee)) registers_repeat_call(&going);
    uint64_t frame[COPIER_STACK_BYTES / sizeof(uint64_t)] = {0};
    frame[COUNT_OF(frame) - 1] = REGISTER_ADDRESS(&going);
    frame[COUNT_OF(frame) - 2] = mask;
    uint64_t top = REGISTER_STACK(&going) - RED_ZONE_BYTES;
    REGISTER_STACK(&going) = top - 2 * sizeof *frame;
    REGISTER_ADDRESS(&going) = copier;
    REGISTER_CALL(&going) = UINT64_MAX;
    return process_write(tracee->tid, top - sizeof frame, frame, sizeof frame) &&
           tracee_set(tracee, &going);
}

/* The copy's pid, 0 if there is none, or -1 if the thread is gone. */
static pid_t run_copier(const struct tracee *tracee, uint64_t copier) {
    for (int signal = 0;;) {
        tracee_step(tracee, signal);
        enum tracee_event event;
        while ((event = tracee_wait(tracee, &signal)) == EVENT_NONE) continue;
        registers now;
        if (event == EVENT_GONE || !tracee_get(tracee, &now)) return -1;
        if (event == EVENT_CALL && REGISTER_CALL(&now) == SYS_getppid &&
            REGISTER_ADDRESS(&now) - copier < COPIER_CODE_BYTES)
            return (pid_t)register_argument(&now, 0);
        if (event != EVENT_SIGNAL) signal = 0;
    }
}

void offer_to_oom_killer(pid_t pid) {
    FILE *file = fopen(name_printf("/proc/%d/oom_score_adj", pid), "we");
    if (!file) return;
    fputs("1000", file);
    fclose(file);
}

/* Signals wait from before its first instruction until it is back, so that one interrupts the call
 * that the thread was in, as it would have. */
pid_t pause_copy(struct pause *pause, const struct picture *picture) {
    uint64_t copier = picture->anchor.copier, mask, all = UINT64_MAX;
    struct tracee *tracee = choose(pause, copier);
    if (!tracee || ptrace(PTRACE_GETSIGMASK, tracee->tid, sizeof mask, &mask) != 0 ||
        !send_to_copier(tracee, copier, mask))
        return 0;
    ptrace(PTRACE_SETSIGMASK, tracee->tid, sizeof all, &all);
    pid_t copy = run_copier(tracee, copier);
    if (copy < 0 || !tracee_settle(tracee)) return 0;
    ptrace(PTRACE_SETSIGMASK, tracee->tid, sizeof mask, &mask);
    tracee_set(tracee, &tracee->stopped);
    if (!copy || ptrace(PTRACE_SEIZE, copy, 0, PTRACE_O_EXITKILL) != 0) return 0;
    ptrace(PTRACE_INTERRUPT, copy, 0, 0);
    offer_to_oom_killer(copy);
    return copy;
}

/* As its tracer we hear of its end before its parent does, so until then the pid is still its. */
void copy_end(pid_t copy) {
    if (!copy) return;
    kill(copy, SIGKILL);
    for (int status; waitpid(copy, &status, __WALL) == copy && WIFSTOPPED(status);) continue;
}

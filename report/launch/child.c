#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "report/launch/launch.h"
#include "report/symbols/held.h"

/* As shells have them. */
enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNALLED = 128 };

/* All but those that suspend a job: we must stop with the program for the shell to notice. */
static sigset_t passed_signals(void) {
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGTSTP);
    sigdelset(&signals, SIGTTIN);
    sigdelset(&signals, SIGTTOU);
    return signals;
}

/* The program starts with the signal mask and dispositions that we were given, which posix_spawn
 * can't promise. Returns 0 or an errno. */
static int start(char **arguments, const sigset_t *mask, pid_t *pid) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return errno;
    struct sigaction given;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &given);
    *pid = fork();
    int error = *pid < 0 ? errno : 0;
    if (*pid == 0) {
        sigaction(SIGCHLD, &given, NULL);
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvp(arguments[0], arguments);
        error = errno;
        _exit(write(ends[1], &error, sizeof error) < 0 ? STATUS_CANNOT_RUN : STATUS_NOT_FOUND);
    }
    close(ends[1]);
    if (*pid > 0 && read(ends[0], &error, sizeof error) > 0) waitpid(*pid, NULL, 0);
    close(ends[0]);
    return error;
}

/* A terminal signals the whole job, so the program has those already. Its hang-up is the exception:
 * that goes to the session's leader alone. */
static bool is_for_program(const siginfo_t *signal, pid_t child) {
    if (signal->si_signo == SIGCHLD) return false;
    if (signal->si_code == SI_KERNEL) return signal->si_signo == SIGHUP && getsid(0) == getpid();
    return signal->si_pid != child;
}

/* Libraries are mostly loaded early, so the looks at what is loaded grow rarer. */
static int wait_for(pid_t child, const sigset_t *passed, const struct out_folder *folder,
                    struct keeper *keeper) {
    enum { FIRST_PAUSE_MS = 20, KEEPER_PAUSE_MS = 500, LONGEST_PAUSE_MS = 10000 };
    int status = 0;
    for (long pause_ms = FIRST_PAUSE_MS; waitpid(child, &status, WNOHANG) == 0;) {
        if (pause_ms > FIRST_PAUSE_MS) keeper_tick(keeper, folder, child);
        if (keeper->keep_bytes >= 0 && pause_ms > KEEPER_PAUSE_MS) pause_ms = KEEPER_PAUSE_MS;
        siginfo_t signal;
        struct timespec pause = {pause_ms / 1000, pause_ms % 1000 * 1000000};
        if (sigtimedwait(passed, &signal, &pause) > 0) {
            if (is_for_program(&signal, child)) kill(child, signal.si_signo);
        } else {
            held_add_modules(folder->path);
            if (pause_ms < LONGEST_PAUSE_MS) pause_ms += pause_ms / 2;
        }
    }
    keeper_wait(keeper);
    return status;
}

bool child_run(char **arguments, const struct out_folder *folder, struct keeper *keeper,
               struct ending *ending, struct failure *failure) {
    *ending = (struct ending){0};
    const char *program = program_find(arguments[0]);
    if (program) held_add_program(program);
    sigset_t passed = passed_signals();
    sigset_t given;
    sigprocmask(SIG_BLOCK, &passed, &given);
    int error = start(arguments, &given, &ending->pid);
    if (error) {
        ending->status = error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
        return fail(failure, "can't run %s: %s", arguments[0], strerror(error));
    }

    int status = wait_for(ending->pid, &passed, folder, keeper);
    ending->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    ending->status = ending->signal ? STATUS_SIGNALLED + ending->signal : WEXITSTATUS(status);
    return true;
}

void child_release_signals(void) {
    sigset_t interrupts;
    sigemptyset(&interrupts);
    sigaddset(&interrupts, SIGINT);
    sigaddset(&interrupts, SIGTERM);
    /* Any that are waiting were meant for the program. */
    while (sigtimedwait(&interrupts, NULL, &(struct timespec){0}) > 0) continue;
    sigprocmask(SIG_UNBLOCK, &interrupts, NULL);
}

int child_pass_on(const struct ending *ending) {
    if (ending->signal == SIGINT) raise(SIGINT);
    return ending->status;
}

#include "tests/support/process.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEFAULT_SECONDS = 60, MAX_RUNNING = 64, MAX_VARIABLES = 1024 };

static pid_t running[MAX_RUNNING];

static pid_t *slot_of(pid_t pid) {
    for (int i = 0; i < MAX_RUNNING; i++)
        if (running[i] == pid) return &running[i];
    abort();
}

__attribute__((destructor)) static void end_running_groups(void) {
    for (int i = 0; i < MAX_RUNNING; i++)
        if (running[i]) kill(-running[i], SIGKILL);
}

static bool starts_with(const char *whole, const char *start) {
    return strncmp(whole, start, strlen(start)) == 0;
}

static bool is_overridden(const char *variable, const char *const *settings) {
    for (; settings && *settings; settings++)
        if (strncmp(variable, *settings, strcspn(*settings, "=") + 1) == 0) return true;
    return false;
}

static char **environment_for(const struct command *command) {
    const char **list = keep_for_test(calloc(MAX_VARIABLES, sizeof *list));
    size_t count = 0;
    const char *preloads = command->preload ? libheaptag() : NULL;
    for (const char *const *setting = command->settings; setting && *setting; setting++) {
        if (preloads && starts_with(*setting, "LD_PRELOAD="))
            preloads = text("%s:%s", preloads, strchr(*setting, '=') + 1);
        else
            list[count++] = *setting;
    }
    if (preloads) list[count++] = text("LD_PRELOAD=%s", preloads);
    for (char **variable = environ; *variable && count < MAX_VARIABLES - 1; variable++) {
        bool is_ours = starts_with(*variable, "HEAPTAG_") || starts_with(*variable, "BXFI_") ||
                       starts_with(*variable, "LD_PRELOAD=") || starts_with(*variable, "MAKE") ||
                       starts_with(*variable, "DEBUGINFOD_");
        if (!is_ours && !is_overridden(*variable, command->settings)) list[count++] = *variable;
    }
    return (char **)list;
}

static void redirect(int descriptor, const char *path, int flags) {
    if (dup2(open(path, flags), descriptor) < 0) _exit(126);
}

static void reset_signals(void) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
}

struct process start_command(struct command command) {
    static int started;
    const char *stem = text("%s/.command-%d", scratch(), ++started);
    const char *in_path = write_file(text("%s.in", stem), command.input ? command.input : "");
    struct process process = {.seconds = command.seconds ? command.seconds : DEFAULT_SECONDS,
                              .name = command.argv[0],
                              .out_path = write_file(text("%s.out", stem), ""),
                              .err_path = write_file(text("%s.err", stem), "")};
    char **environment = environment_for(&command);
    process.pid = fork();
    if (process.pid == 0) {
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        reset_signals();
        redirect(STDIN_FILENO, in_path, O_RDONLY);
        redirect(STDOUT_FILENO, process.out_path, O_WRONLY | O_APPEND);
        redirect(STDERR_FILENO, process.err_path, O_WRONLY | O_APPEND);
        closefrom(3);
        execvpe(process.name, (char *const *)command.argv, environment);
        perror(process.name);
        _exit(127);
    }
    cr_assert(process.pid > 0, "fork: %s", strerror(errno));
    *slot_of(0) = process.pid;
    return process;
}

struct outcome finish(struct process process) {
    int status = 0;
    bool overstayed = false;
    for (int waited_ms = 0; waitpid(process.pid, &status, WNOHANG) == 0; waited_ms++) {
        overstayed = waited_ms >= process.seconds * 1000;
        if (overstayed) kill(-process.pid, SIGKILL);
        usleep(1000);
    }
    bool group_is_empty = kill(-process.pid, 0) != 0;
    if (group_is_empty) *slot_of(process.pid) = 0;

    struct outcome outcome = {.pid = process.pid,
                              .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                              .out = read_file(process.out_path),
                              .err = read_file(process.err_path)};
    outcome.status = outcome.signal ? 128 + outcome.signal : WEXITSTATUS(status);
    cr_assert(!overstayed, "%s hung\nout: %.2000s\nerr: %.2000s", process.name, outcome.out,
              outcome.err);
    return outcome;
}

struct outcome stop(struct process process, int signal) {
    kill(process.pid, signal);
    return finish(process);
}

void pause_or_give_up(int tries, const char *awaited) {
    if (tries >= 4000) cr_assert_fail("gave up waiting for %s in %s", awaited, scratch());
    usleep(5000);
}

void wait_for_output(struct process process, const char *part) {
    wait_until(contains(read_file(process.out_path), part));
}

static int connect_to(const char *path) {
    scratch();
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0) return -1;
    if (connect(connection, (struct sockaddr *)&address, sizeof address) == 0) return connection;
    close(connection);
    return -1;
}

bool socket_is_listening(const char *path) {
    int connection = connect_to(path);
    return connection >= 0 && close(connection) == 0;
}

const char *ask_socket(const char *path, const char *request) {
    int connection = connect_to(path);
    cr_assert(connection >= 0, "%s: %s", path, strerror(errno));
    struct timeval patience = {.tv_sec = 20};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    cr_assert(send(connection, request, strlen(request), MSG_NOSIGNAL) == (ssize_t)strlen(request));
    const char *reply = "";
    char chunk[4096];
    for (ssize_t size; (size = read(connection, chunk, sizeof chunk)) > 0;)
        reply = text("%s%.*s", reply, (int)size, chunk);
    close(connection);
    return reply;
}

/* Running programs. Each starts in the scratch folder, in a process group of its own, with only
 * descriptors 0 to 2, default signal handling and none of the caller's HEAPTAG_* settings. A
 * preloaded one thus writes into ./heaptag.out. A program that overstays is ended with SIGKILL, and
 * fails the test; what is left of its group is ended with the test. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "tests/support/files.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

struct command {
    const char *const *argv;     /* LIST("sqlite3", ":memory:") */
    const char *const *settings; /* LIST("HEAPTAG_RULES=my.rules"), or any other variables */
    bool preload;                /* with libheaptag.so, ahead of any LD_PRELOAD in the settings */
    const char *input;           /* text for stdin */
    int seconds;                 /* the time allowed; 60 by default */
};

struct outcome {
    pid_t pid;
    int status; /* the exit status, or as in a shell 128 plus the signal */
    int signal; /* what ended it, or 0 */
    const char *out, *err;
};

struct process {
    pid_t pid;
    int seconds;
    const char *name, *out_path, *err_path;
};

/* run_with(.argv = LIST(...), .preload = true, .settings = LIST(...)) */
#define run_with(...) finish(start_with(__VA_ARGS__))
#define run(...) run_with(.argv = LIST(__VA_ARGS__))
#define run_preloaded(...) run_with(.argv = LIST(__VA_ARGS__), .preload = true)
#define run_heaptag(...) run(project_path("build/heaptag"), __VA_ARGS__)

/* A server, or any program that the test works with while it runs. */
#define start_with(...) start_command((struct command){__VA_ARGS__})
struct process start_command(struct command command);
struct outcome finish(struct process process);
/* Sends a signal, then finishes. */
struct outcome stop(struct process process, int signal);
void wait_for_output(struct process process, const char *part);

/* Sends text to a Unix socket, and returns all that comes back until the server closes it. */
const char *ask_socket(const char *path, const char *request);
bool socket_is_listening(const char *path);

/* Tries a condition every 5 ms, and fails after 20 s. */
#define wait_until(condition) \
    for (int tries_ = 0; !(condition); tries_++) pause_or_give_up(tries_, #condition)
void pause_or_give_up(int tries, const char *awaited);

#define assert_succeeded(outcome) assert_status(outcome, 0)
#define assert_status(outcome_, expected)                                                     \
    do {                                                                                      \
        struct outcome got_ = (outcome_);                                                     \
        cr_assert(got_.status == (expected), "status %d, not %d\nout: %.2000s\nerr: %.2000s", \
                  got_.status, (expected), got_.out, got_.err);                               \
    } while (0)

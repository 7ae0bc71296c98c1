/* Holding all of a process's threads still. If this command is killed, they go on. */
#pragma once

#include "report/base/map.h"
#include "report/process/tracee.h"
#include "tagger/scan/picture.h"

/* A thread that is blocked in a call that a stop would cut short. It is not stopped, but watched.
 */
struct sleeper {
    pid_t tid;
    struct blocked_call call;
    int64_t switches;
};

struct pause {
    ARRAY(struct tracee) stopped;
    ARRAY(struct sleeper) sleepers;
    struct map seen; /* by tid */
    bool met_stuck;  /* it failed for a thread that could not be stopped just now */
};

/* `pause` starts zeroed, and must be ended in any case. Adds the threads to the picture. */
bool pause_begin(struct pause *pause, pid_t pid, struct picture *picture, struct failure *failure);

/* Whether no sleeper has run since the pause began. */
bool pause_has_held(const struct pause *pause);

void pause_end(struct pause *pause);

/* copy.c. Has a stopped thread make a frozen copy of the process, and then puts the thread back as
 * it was. Gives the copy's pid, or 0. The copy dies with this command. */
pid_t pause_copy(struct pause *pause, const struct picture *picture);
void copy_end(pid_t copy);

/* Should memory run out, the kernel is to kill this process before any other. */
void offer_to_oom_killer(pid_t pid);

/* Stopping one thread of another process, so that it goes on as if nothing had happened. It gets no
 * signal, and its parent hears nothing. If this command is killed, the kernel lets the thread go.
 */
#pragma once

#include "report/process/cpu.h"
#include "report/process/process.h"

struct tracee {
    pid_t tid;
    registers stopped; /* where it was, with a broken-off call set to restart */
};

/* Whether a stop would make the thread's call return having moved only some of its bytes. Leave
 * such a thread alone. */
bool call_would_end_short(const struct blocked_call *call);

enum stop_result { STOPPED, STOP_GONE, STOP_REFUSED };

/* A refusal names its cause and the remedy. While any thread is stopped, so are our own signals. */
enum stop_result tracee_stop(struct tracee *tracee, pid_t tid, struct failure *failure);
void tracee_resume(const struct tracee *tracee);

/* Whether it was waiting in a system call, which will restart. */
bool tracee_was_blocked(const struct tracee *tracee);
/* Whether that was for one of libc's locks or a mutex. */
bool tracee_was_locking(const struct tracee *tracee);
bool registers_wait_for_lock(const registers *stopped);

/* Writes into its code, a word at a time. */
bool tracee_poke(const struct tracee *tracee, uint64_t address, const void *bytes, size_t size);

/* For a caller that runs the thread itself. */
enum tracee_event {
    EVENT_STOP,   /* one that was asked for, or the whole process's */
    EVENT_CALL,   /* a system call begins or ends */
    EVENT_SIGNAL, /* one is about to be delivered */
    EVENT_GONE,
    EVENT_NONE, /* in the time that we wait */
};

enum { WAIT_SECONDS = 20, BRIEF_WAITS_A_SECOND = 20 };
enum tracee_event tracee_wait(const struct tracee *tracee, int *signal);
enum tracee_event tracee_wait_briefly(const struct tracee *tracee, int *signal);
void tracee_interrupt(const struct tracee *tracee);
void tracee_set_mask(const struct tracee *tracee, uint64_t blocked);
/* A handler has run since it was stopped, so its call must end as that would have made it. */
void tracee_note_handler(struct tracee *tracee);
bool tracee_get(const struct tracee *tracee, registers *now);
bool tracee_set(const struct tracee *tracee, const registers *wanted);
/* To its next system call's beginning or end. */
void tracee_step(const struct tracee *tracee, int signal);
/* From any stop to one that tracee_resume can leave from, with no instruction run in between. */
bool tracee_settle(const struct tracee *tracee);
/* tracee_resume for a thread that is at EVENT_SIGNAL. */
void tracee_resume_with(const struct tracee *tracee, int signal);

/* Why this process can't be traced, as far as can be told without trying; or NULL. */
const char *tracee_obstacle(pid_t pid);

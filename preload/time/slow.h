/* HEAPTAG_SLOW: sampling the stack of a frame or request that has run long on the CPU.
 *
 * Each thread has a timer on its own CPU time, whose signal the kernel sends only as the thread
 * returns to user mode, so it breaks no system call. The signal is SIGURG, which is ignored by
 * default, so one that outlives the handler is harmless. It is borrowed only while the program
 * leaves it at that default, and only in threads that don't block it. No malloc; errno is left
 * alone. */
#pragma once

#include "preload/time/timed_thread.h"

#include <signal.h>

#define SLOW_SIGNAL SIGURG

void slow_set_timer(struct timed_thread *own);

/* After the thread, which is taken, has changed its frame or its running request. */
ALWAYS_INLINE void slow_follow(struct timed_thread *own) {
    if (UNLIKELY(profiler.settings.slow_ns)) slow_set_timer(own);
}

/* Before a call that waits with a mask of its own, or that takes or lists pending signals. If the
 * thread has blocked the signal, a sample may be pending, which that call must not meet. */
void slow_before_wait(void);

/* After the thread has set its signal stack, which may be too small for a sample. */
void slow_note_signal_stack(void);

void slow_end_thread(struct timed_thread *own);

/* Deletes every timer and gives the signal back. With a `reason` that is for good, and a limit says
 * so; without, the next record borrows it again. */
void slow_stop(const char *reason);
/* For good, with no limit. */
void slow_close(void);

/* Before the program sets a signal's handler. */
void slow_give_way(int signal, sighandler_t handler);

/* Makes an action that the kernel gave what it would be without heaptag. */
void slow_hide(struct sigaction *action);

/* After a signalfd has been given this mask. */
void slow_note_signalfd(const sigset_t *mask);

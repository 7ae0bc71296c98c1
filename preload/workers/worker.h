/* A worker is what one thread counts with. It outlives the thread's destructors, which may still
 * allocate, and goes to another thread only once the kernel says that this one is gone.
 * No malloc. Getting one takes the cold stack. */
#pragma once

#include "preload/state/profiler.h"
#include "preload/unwind/memos.h"
#include "preload/unwind/walk.h"
#include "tagger/heap/tally.h"

#include <pthread.h>

/* Reasons to leave the usual way of counting. */
enum { DETOUR_CHECK = 1, DETOUR_PADDED = 2, DETOUR_SAMPLE = 4, DETOUR_TALLY = 8 };

struct worker {
    _Alignas(CACHE_LINE) struct account account;
    uintptr_t generation; /* that its memos are from; 0 in the spare worker */
    unsigned detours;
    struct timed_thread *timed_thread; /* NULL until the thread times something */
    struct tally *tally;               /* with DETOUR_TALLY: the thread has frames or requests */
    struct memos memos;

    /* With DETOUR_PADDED: operator new was asked for `asked` and is about to ask for `padded`. */
    size_t asked;
    size_t padded;

    struct sampler sampler;
    size_t until_sample_then; /* the thread's countdown just after its last sample */

    bool in_sample; /* of HEAPTAG_SLOW, whose stack is worth checking an interpreter's frames for */
    bool in_use;
    int tid;
    pthread_t thread;
    const uintptr_t *gate; /* the thread's, which may be unmapped once that is gone */
    pthread_mutex_t alive; /* robust, and held by the thread: the kernel marks it at the end */
    struct worker *next_free;
    struct walker walker;
    struct memo_room first_room;
    uint32_t mixed[STACK_MAX_CALLS]; /* native and interpreted calls, while they are joined */
    struct instrumented_call *instrumented; /* NULL until one of its threads makes such a call */
};

/* How timing, which is built on workers, hears of a thread's end. */
struct thread_endings {
    void (*ending)(void);                /* in the thread, as its destructors run */
    void (*gone)(struct worker *worker); /* later, on the cold stack */
};

/* At the start. */
void workers_tell_endings(struct thread_endings endings);

/* At the start, and again in a forked child. False without memory. */
bool workers_open(void);

/* For a detach, once no thread uses its worker. */
void workers_close(void);

/* The calling thread's worker, made if need be; NULL without room. The gate must be shut. */
struct worker *worker_of_self(void);

/* Threads for which no worker could be made share a spare one, under a lock. */
struct worker *worker_take_spare(void);
void worker_release_spare(void);

/* Waits until every other thread has been outside the wrappers, and so will see in its next one all
 * that this thread has written. False at the deadline, or if the kernel refuses. Adds the time for
 * which it slept to `paused_us`. */
bool workers_await_gates(int64_t deadline_us, int64_t *paused_us);

/* Notes a thread's new name. */
void workers_rename(pthread_t thread, const char *name);

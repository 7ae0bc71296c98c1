/* What a thread does between a request's response and its next work. A server frees the request's
 * memory then, and a page may run on, as after PHP's fastcgi_finish_request. Its memory is the
 * request's, but not its time. Plain stores by the stopwatch's own thread; no malloc. */
#pragma once

#include "tagger/time/recording.h"

struct stopwatch;

enum aftermath_state {
    AFTERMATH_NONE,
    AFTERMATH_FREES, /* until the next wait, what the thread frees is taken off the request's net */
    AFTERMATH_RUNS_ON, /* until the next work, what it allocates is the request's too */
};

struct aftermath {
    enum aftermath_state state;
    bool in_event_loop; /* whose callbacks after a response may be for anything */
    bool loop_noted;    /* in a limit */
    bool has_turned;    /* to new work since its last request began, with this net: */
    int64_t turned_net;
    uintptr_t loop_poll; /* the stack of the last poll that the thread made for no request */
    uintptr_t buffer;    /* the block that the running request was read into, and its size; or 0 */
    size_t buffer_size;
    /* Of the last request: */
    uint64_t seq;
    struct time_cell *name_cell; /* NULL for warm-up */
    uint8_t period;
    struct ring_places places;
    int64_t prepared;  /* what the thread allocated for it before it began, as for its connection */
    int64_t kept;      /* its net at its response */
    int64_t net;       /* as its name's sum has it, if positive */
    int64_t since_net; /* the thread's, then */
    int64_t net_change; /* that its record has been given */
    amount counted;     /* the thread's allocations, as far as the request has been given them */
};

/* What a thread is about to do, that may block. */
enum pause_kind {
    PAUSE_READ,
    PAUSE_POLL,   /* which is a wait for work only in the place where it was one before */
    PAUSE_EVENTS, /* an event loop's epoll */
    PAUSE_WORK,   /* any other wait for work, such as accept */
};

/* What was prepared for the last request, less what has been freed since its response. */
static inline int64_t aftermath_still_prepared(const struct aftermath *aftermath,
                                               int64_t threads_net) {
    int64_t freed = aftermath->since_net > threads_net ? aftermath->since_net - threads_net : 0;
    return UNLIKELY(aftermath->state == AFTERMATH_RUNS_ON) && aftermath->prepared > freed
               ? aftermath->prepared - freed
               : 0;
}

/* As a request begins or resumes; the caller gives the thread's scopes their new root. One that
 * follows the last with no wait between takes over what was prepared for that. */
static inline void aftermath_drop(struct aftermath *aftermath, int64_t threads_net) {
    aftermath->prepared = UNLIKELY(aftermath->has_turned)
                              ? threads_net - aftermath->turned_net
                              : aftermath_still_prepared(aftermath, threads_net);
    aftermath->state = AFTERMATH_NONE;
    aftermath->has_turned = false;
}

/* An event loop may allocate a buffer for each read, and so before the request that it brings. If
 * the request frees that, its net must not fall. The first of these comes after that read, and the
 * second as the request stops running; it gives what the net lacks. */
void aftermath_note_buffer(struct stopwatch *stopwatch, uintptr_t bytes_at);
int64_t aftermath_settle_buffer(struct stopwatch *stopwatch);

/* For a request whose record has just been published. */
void aftermath_begin(struct stopwatch *stopwatch, const struct recording *recording,
                     struct time_cell *name_cell);

/* Then, if only its response ended it. `name_node` is what its allocations count under. */
void aftermath_run_on(struct stopwatch *stopwatch, uint16_t name_node);

/* Brings the last request's figures up to date, and ends its aftermath at a wait for work. */
void aftermath_pause(struct stopwatch *stopwatch, enum pause_kind kind, uintptr_t stack);

/* At the end of the process, the last request's clean-up can't be told from a teardown. So in its
 * name's sum of nets, it counts as the mean of the thread's others, if that is less. */
void aftermath_end_process(struct stopwatch *stopwatch);

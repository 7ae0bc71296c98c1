/* Requests, which move between threads. One is changed only by the stopwatch that has claimed it,
 * and accumulates only while it runs. An id that is stale, or claimed elsewhere, is ignored. No
 * malloc.
 */
#pragma once

#include "tagger/time/stopwatch.h"

enum { REQUEST_CONNECTIONS_MAX = 64 };

struct request {
    _Alignas(CACHE_LINE) _Atomic uint64_t id; /* 0 while it is free */
    _Atomic bool claimed;
    _Atomic uint32_t next_free;
    uintptr_t address;  /* of the call that it is, or 0 */
    int64_t heap_bytes; /* the published total as it began */
    struct runtime_reading since_runtime;
    uint16_t name_node; /* that its allocations count under, or 0 */
    unsigned connection_count;
    struct recording recording;
    uintptr_t connections[REQUEST_CONNECTIONS_MAX]; /* that it has used */
};

/* Suspends the one that is running, and gives the new one's id; 0 without room. It counts as having
 * run since `start_ns`. */
uint64_t stopwatch_begin_request(struct stopwatch *stopwatch, uint16_t name, uint64_t start_ns,
                                 uint64_t now);

/* Renames the running request. Without a `row`, the name is only for its record. */
void stopwatch_name_request(struct stopwatch *stopwatch, uint16_t name, bool row);

/* False for a stale id. */
bool time_accounts_have_request(const struct time_accounts *accounts, uint64_t id);

/* Sees that a request gets no record, even while another thread runs it. It must still be ended,
 * to free its place. False for a stale id. */
bool time_accounts_cancel_request(struct time_accounts *accounts, uint64_t id);

void stopwatch_suspend_request(struct stopwatch *stopwatch, uint64_t id, uint64_t now);
void stopwatch_resume_request(struct stopwatch *stopwatch, uint64_t id, uint64_t now);

/* With `kept`, its record is published. */
void stopwatch_end_request(struct stopwatch *stopwatch, uint64_t id, uint64_t now, bool kept);

/* Ends it at its response, after which its handler may run on; see aftermath.h. */
void stopwatch_answer_request(struct stopwatch *stopwatch, uint64_t id, uint64_t now);

/* If that request is suspended, the rest of its suspension is no peer's. */
void stopwatch_note_answer(struct stopwatch *stopwatch, uint64_t id, uint64_t now);

void stopwatch_add_phase(struct stopwatch *stopwatch, uint64_t id, uint16_t phase, uint64_t wall_ns,
                         uint64_t cpu_ns);

/* Where a connection came from, as the running request uses it or has just `opened` it. */
enum connection_source stopwatch_use_connection(struct stopwatch *stopwatch, uintptr_t connection,
                                                bool opened);

/* The running request's record so far, or NULL. */
const struct timed_record *stopwatch_request_so_far(struct stopwatch *stopwatch, uint64_t now);

/* For a thread that is gone, whose clocks can't be read: lets go of its running request. */
void stopwatch_orphan_request(struct stopwatch *stopwatch);

static inline uint64_t stopwatch_running_request(const struct stopwatch *stopwatch) {
    return LIKELY(stopwatch->request) ? LOAD_RELAXED(stopwatch->request->id) : 0;
}

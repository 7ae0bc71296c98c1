/* Timing from inside the program: entries, scopes, frames and requests.
 *
 * Every function here may be called at any time: with profiling off, before the constructor, in a
 * signal handler or inside heaptag's own work. It then does nothing, and gives 0; and 0 is harmless
 * wherever a token or request is taken. None calls malloc, changes errno or needs a kilobyte of
 * stack. They use vector registers as any C function may. In a forked child, the tokens and
 * requests of the parent mean nothing, and whatever begins something gives the child its ledger. */
#pragma once

#include "tagger/base/atomic.h"
#include "tagger/protocols/operations.h"
#include "tagger/time/aftermath.h"
#include "tagger/time/outcome.h"

#include <stdbool.h>
#include <stdint.h>

typedef uint16_t entry_id;
typedef uint64_t scope_token;
typedef uint64_t request_id;

/* The id of an entry, made if need be. It takes no lock once known, works with the gate shut and
 * holds in forked children. Past 16,384 entries it is that of "(overflow)". The name is copied.
 * `class` is CLASS_NONE for all but hostcalls. A client's entry is named for its operation
 * ("query"); the same name in another class is another entry. */
entry_id scopes_entry(enum entry_kind kind, const char *name, enum hostcall_class class);

/* The same, remembered in `known`, which starts as 0. */
static inline entry_id scopes_entry_once(_Atomic entry_id *known, enum entry_kind kind,
                                         const char *name, enum hostcall_class class) {
    entry_id entry = LOAD_ACQUIRE(*known);
    if (!entry) STORE_RELEASE(*known, entry = scopes_entry(kind, name, class));
    return entry;
}

/* The entry of a client's operation. */
entry_id scopes_operation(enum hostcall_class class, enum operation operation);

/* Opens a scope. `stack` is an address in the caller's stack frame, which must last until the
 * leave. Open scopes whose address is at or below it were abandoned, and are dropped. So the second
 * rule on one function passes `stack - 1`, the third `stack - 2`; they leave in reverse.
 *
 * Only the outermost of nested hostcalls is in the totals by class. Client calls, module loads and
 * other hostcalls each have their own room in a record (64, 32 and 64). A client call inside
 * another is not listed, nor is any other hostcall inside one. */
scope_token scopes_enter(entry_id entry, uintptr_t stack);

/* Closes it, and drops what is still open inside it. `outcome` may be NULL. */
void scopes_leave(scope_token token, const struct outcome *outcome);

/* Counts a call that is over, as a scope inside the innermost open one. With `wall_ns` 0 it is only
 * counted. */
void scopes_count(entry_id entry, uint64_t wall_ns, const struct outcome *outcome);

/* CLOCK_MONOTONIC in nanoseconds, as scopes read it. */
uint64_t scopes_now(void);

/* Ends the calling thread's frame, and starts its next. */
void frames_end(void);

/* Counts the time since an earlier scopes_now() as a phase of the thread's frame. */
void frames_add_phase(entry_id phase, uint64_t since_ns);

/* Around an event loop's wait for work, with which its frame opens. The second gives the time. */
void frames_begin_idling(void);
uint64_t frames_end_idling(void);

/* Begins a request, running on this thread. `name` is an ENTRY_LABEL, or 0.
 *
 * With a `stack`, as for scopes_enter, it is one call of a function: inside a running request it
 * gives 0, and if the call is abandoned so is the request. With `stack` 0 it lasts until it is
 * ended, and a running request is suspended. `start_ns` is 0 for now, or an earlier scopes_now(),
 * since when it counts as having run. */
request_id requests_begin(entry_id name, uintptr_t stack, uint64_t start_ns);
/* Begins a request that is seen on a socket, and whose elapsed time, which the summary counts, runs
 * from an earlier scopes_now(). It has run since `now`, the last scopes_now(), unless that is 0.
 * `row` is as for requests_name. */
request_id requests_arrive(entry_id name, bool row, uint64_t arrived_ns, uint64_t now);
/* For one that has just arrived, and had been waiting behind others on its connection. */
void requests_note_pipelined(request_id request);
/* Renames it, if it is running on this thread. Without a `row`, only its record has the name. */
void requests_name(request_id request, entry_id name, bool row);
/* Sees that it gets no record, though another thread may be running it; it must still be ended.
 * False if it is not open in this process. */
bool requests_cancel(request_id request);
void requests_suspend(request_id request);
/* On any thread. The request that was running there is suspended. Gives whether this one is
 * now running here. */
bool requests_resume(request_id request);
/* Writes its record. It must be running on this thread, or suspended. */
void requests_end(request_id request);
/* The same at its response, after which its handler may run on. */
void requests_answer(request_id request);

/* Before a call that may block. What the thread has allocated and freed since its last request's
 * response is that request's; see aftermath.h. */
void requests_note_pause(enum pause_kind kind, uintptr_t stack);

/* After the read that began the running request, into these bytes; see aftermath.h. */
void requests_note_buffer(const void *bytes);

/* Before and after the poll of an event loop whose requests are suspended meanwhile. */
void requests_note_poll(bool over);

/* Adds to one of its phases, an ENTRY_PHASE. It must be running on this thread, or suspended. */
void requests_add_phase(request_id request, entry_id phase, uint64_t wall_ns, uint64_t cpu_ns);

struct request_clocks {
    uint64_t wall_ns, cpu_ns;
};

/* How long it has run so far. False unless it is running on this thread. */
bool requests_read_clocks(request_id request, struct request_clocks *clocks);

/* Notes that the running request has used a connection, or just `opened` it, and says where that
 * came from. SOURCE_NONE for connection 0, outside a request, and past 64 connections in one. */
enum connection_source requests_use_connection(uintptr_t connection, bool opened);

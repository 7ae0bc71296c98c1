/* Dividing the time of the FastCGI request that a thread is serving into phases. They are measured
 * on the request's own clocks, so they sum to its wall and CPU time, whatever suspends it. All is
 * the calling thread's; no malloc and no lock. */
#pragma once

#include "preload/time/scopes.h"

enum stage { STAGE_PARAMS, STAGE_INPUT, STAGE_QUEUE, STAGE_HANDLER, STAGE_RESPONSE, STAGES };

/* Begins a request and serves it. It counts as having waited for `queue_ns` before `start_ns`, and
 * as having been in its first stage since then. Unless `queue_known`, it has no phase `queue`. */
request_id stages_begin(enum stage stage, uint64_t start_ns, uint64_t queue_ns, bool queue_known);

/* The request that the thread serves, or 0; and its stage. */
request_id stages_request(void);
enum stage stages_present(void);

/* Suspends the one being served, and resumes this one if no other thread is running it. */
bool stages_serve(request_id request, enum stage stage, bool queue_known);

void stages_move(enum stage stage);

/* A poll may prove to be part of the stage that follows it: after the mark, the next move takes
 * effect from there, unless the mark is dropped. */
void stages_mark(void);
void stages_drop_mark(void);

/* Writes the record of the one being served. */
void stages_end(void);
/* The same at its response, after which its handler may run on. */
void stages_answer(void);

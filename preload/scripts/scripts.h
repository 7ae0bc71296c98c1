/* Interpreted calls in stacks. Until a stack passes through a known interpreter, none of this runs.
 * From then on it finds every allocation's cell. No malloc; errno is left alone. */
#pragma once

#include "preload/workers/worker.h"

/* At the start, before any stack is walked. */
void scripts_open(void);

/* From the constructor: adopts an interpreter that is already loaded. */
void scripts_look_ahead(void);

/* On the cold stack, for a detach. */
void scripts_close(void);

/* On the cold stack, once a forked child has its own ledger. */
void scripts_after_fork(void);

/* Before the program unmaps memory. An interpreter that is ending may be unmapping the frames that
 * another thread is reading, and then this waits for that thread. */
void scripts_before_unmap(void);

/* An interpreter frees all its objects as it ends. If it has begun to, this keeps what the names of
 * requests hold. It is for calls that come early in that, and may come from inside the allocator.
 */
void scripts_look_for_teardown(void);

/* The cell of one of the interpreter's objects, for a thread that holds its lock. */
uint32_t scripts_object_cell(struct worker *worker, const struct wrapper_frame *frame, size_t size);

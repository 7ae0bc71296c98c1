/* Taking snapshots from inside the process. They run one at a time, on a stack of our own. Safe in
 * a signal handler, even one that interrupted the allocator. The profiler must be ready. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Starts the trace of a new ledger. */
void snapshots_open(void);

/* `outside_allocator` vouches that this thread is in no part of the allocator that heaptag doesn't
 * wrap, so that its statistics may be read. */
void snapshots_take(const char *reason, const char *label, bool outside_allocator);

/* For schedule.h, on the snapshot stack. It is left out while the trace takes no lines, since those
 * would pile up in the ledger. */
void snapshots_take_unasked(const char *reason, const char *label);

/* Ends the trace. No snapshot follows, unless snapshots_resume is called. */
void snapshots_finish(const char *reason, bool outside_allocator);

/* The same for an exec. A forked child that has done little else leaves no files. */
void snapshots_finish_for_exec(void);

/* After an ending that did not happen. */
void snapshots_resume(const char *reason);

/* Before the program frees all that it holds: see tagger/trace/teardown.h. */
void snapshots_keep_names(void);

/* Appends the frames and requests that the trace lacks. */
void snapshots_stream_records(void);

/* Appends whole lines to the trace. The caller must be on the snapshot stack. */
void snapshots_add_lines(const char *lines, size_t length);

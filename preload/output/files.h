/* This process's trace and ledger in the output folder. Files are made exclusively, and no symlink
 * is followed to one. Whatever fails, the program goes on and a limit says what was lost.
 * No malloc; safe in a signal handler; one thread at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Makes both files and opens the profiler's ledger, in private memory if it must. False if even
 * that can't be had. */
bool files_open(void);

/* Makes ready to append. True if the trace had been deleted and is now an empty file again. */
bool files_begin_writing(void);

/* Then, for all but the first lines. While the command is thinning the trace, this does not wait,
 * and lines are kept in the ledger. */
void files_join_writers(void);

/* Whether the trace still refuses lines that were kept in the ledger. */
bool files_are_stuck(void);

/* Thins the trace if it is over its cap. */
void files_thin(void);

/* A line sink. What the trace won't take is kept in the ledger. */
bool files_append(void *unused, const char *lines, size_t length);

void files_end_writing(void);

/* The trace is finished: removes the ledger, unless that still holds some of it. */
void files_finish(void);

/* Removes both. */
void files_discard(void);

/* Undoes files_finish or files_discard, as far as it can. */
void files_resume(void);

/* From now on paths may mean other files, so no new ones are made. */
void files_note_chroot(void);

/* For a detach. */
void files_close(void);

/* Which record a thread counts under. Each has its own until 256 have come and gone. From then on a
 * new thread takes over the record and cells of a finished one of its name, so a server that starts
 * a thread for each connection needs no more room as the weeks pass.
 * These take the heap's lock and some kilobytes of stack. No malloc. */
#pragma once

#include "tagger/heap/heap.h"

enum { THREADS_KEPT_APART = 256, THREAD_NAMES_MAX = 4096 };

#define OTHER_THREADS "(other threads)"

/* Opens an account for a thread. False without room. */
bool threads_enter(struct heap *heap, struct account *account, const char *name, uint32_t tid);

/* Opens the account that threads without one of their own share, under a lock of the caller's. */
bool threads_enter_spare(struct heap *heap, struct account *account);

/* By the thread itself, which may move to another record: it must forget the cells that it knew. */
void threads_rename_self(struct heap *heap, struct account *account, const char *name);

/* By any thread. A record that folds several threads keeps its name. */
void threads_rename(struct heap *heap, struct account *account, const char *name);

/* The thread is ending, though it may still allocate. */
void threads_finish(struct heap *heap, struct account *account);

/* The thread is gone, and another may have its record. */
void threads_release(struct heap *heap, struct account *account);

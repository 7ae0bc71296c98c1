/* The traces in an output folder, which may hold several runs. */
#pragma once

#include "report/model/trace.h"

/* The run of the totals that all of a folder's finished runs share, but for its newest. */
#define RUN_OF_EARLIER "earlier"

struct folder_entry {
    const char *path;
    struct trace_header header;
};

struct folder {
    ARRAY(struct folder_entry) entries; /* the earliest start first */
    ARRAY(const char *) refusals;       /* why, for each file that could not be read */
    ARRAY(const char *) absorbed; /* left by a prune that was killed; totals have their counts */
};

/* Reads only headers. A ledger whose trace is lost counts as a trace. */
bool folder_list(struct folder *folder, const char *path, struct failure *failure);
void folder_free(struct folder *folder);

/* The run that started last, of those with this process if `pid` is not 0; or NULL. */
const char *folder_newest_run(const struct folder *folder, int64_t pid);

/* Readers share a lock on the folder that a prune takes for itself, so they see each process once.
 * Each gives a descriptor to close, or -1. A reader goes on without the lock if it must. */
int folder_lock_to_read(const char *path);
int folder_lock_to_prune(const char *path, struct failure *failure);

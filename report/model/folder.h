/* The traces in an output folder, which may hold several runs. */
#pragma once

#include "report/model/trace.h"

struct folder_entry {
    const char *path;
    struct trace_header header;
};

struct folder {
    ARRAY(struct folder_entry) entries; /* the earliest start first */
    ARRAY(const char *) refusals;       /* why, for each file that could not be read */
};

/* Reads only headers. A ledger whose trace is lost counts as a trace. */
bool folder_list(struct folder *folder, const char *path, struct failure *failure);
void folder_free(struct folder *folder);

/* The run that started last, of those with this process if `pid` is not 0; or NULL. */
const char *folder_newest_run(const struct folder *folder, int64_t pid);

/* Giving processes a library that they can load and a folder that they can write, though they may
 * be another user's or see other files, as in a container. */
#pragma once

#include "report/launch/launch.h"
#include "report/process/process.h"

/* A folder that is made among the processes' own files. */
struct inner_folder {
    int descriptor;
    const char *theirs, *ours; /* its two paths; NULL if it was not needed */
};

struct staging {
    const char *library, *out; /* as the processes see them */
    const char *traces;        /* `out` as we see it */
    struct inner_folder for_library, for_traces;
};

/* For a process and those that it has forked. `folder` has been made. Where they can't write it, it
 * is replaced, if it is empty, by a link to the one that they can. */
bool staging_make(struct staging *staging, const struct pids *pids, const char *library,
                  const struct out_folder *folder, struct failure *failure);

/* Once the library is loaded: removes its copy. */
void staging_close(struct staging *staging, bool attached);

/* Moves the traces of a folder that staging_make made to `folder`, which may be its link. */
bool staging_bring_out(const char *traces, const char *folder, struct failure *failure);
bool staging_is_inner(const char *traces);

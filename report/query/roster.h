/* The set of processes that a command's TRACE arguments stand for. Listing reads only headers, and
 * the processes are then loaded one at a time, so a folder of thousands needs the memory of its
 * largest. A roster that is zeroed is empty. */
#pragma once

#include "report/query/profile.h"

struct selection {
    const char *target; /* a file, a folder or a running process's pid */
    int64_t pid;        /* only this process, from the newest run that has it; or 0 */
    /* With `pid`, the other processes of that run too. With a running process as the target and no
     * `pid`, its descendants too. */
    bool whole_run;
    const char *program; /* only the programs that match this glob, from the newest run with one */
    const char *top;     /* with a folder: only the process of this trace, and its descendants */
    const char *run;     /* NULL for a folder's newest */
    bool all_runs;
    const struct rules *rules; /* to tag afresh with, or NULL */
};

struct listed {
    struct selection selection; /* of one process image */
    bool in_folder;             /* so it is left out, with a limit, if it can't be used */
    pid_t seen_as; /* a running relative, through which its files can be reached; or 0 */
};

/* Descriptors that keep a prune out of the folders that are being read. */
struct folder_locks {
    int *rows;
    size_t count, capacity;
};

void folder_locks_release(struct folder_locks *locks);

struct roster {
    struct folder_locks locks;
    ARRAY(struct listed) images; /* of a folder, the earliest start first */
    size_t next;                 /* the one to load next */
    size_t other_traces;         /* in the folders, of runs that were not selected */
    bool has_folder;
    const char *folder;   /* the last that was added */
    const char *top;      /* the ledger of a process that was named by its pid, with its tree */
    bool has_root;        /* the first image was named by its pid, and the rest descend from it */
    bool failed;          /* a process that was named by itself could not be used */
    struct limits limits; /* on what was left out */
    struct map seen;
};

/* Fails for a folder that can't be read or has no such process. */
bool roster_add(struct roster *roster, const struct selection *selection, struct failure *failure);
/* The folder that a file is in, ending with a slash; for a bare name, "./". */
const char *folder_of(const char *path);
bool roster_any_running(const struct roster *roster);

/* The next process, for the caller to free. NULL after the last, or once the roster has failed. One
 * that is listed twice, as when a glob names its trace and its ledger, comes once. */
struct profile *roster_next(struct roster *roster, struct failure *failure);
/* For when the process that came last can't be used, for this cause. */
void roster_leave_out(struct roster *roster, const struct failure *failure);
void roster_free(struct roster *roster);

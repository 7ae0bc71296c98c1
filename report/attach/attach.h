/* Attaching to a process and the workers that it has forked, and detaching from them. */
#pragma once

#include "report/attach/staging.h"

struct attachment {
    size_t processes;
    int64_t pause_us;             /* the longest that any thread was held */
    const char *traces;           /* the folder, as we reach it; NULL if unknown */
    const char *inner;            /* the same, if it lies among the processes' own files */
    const char *home;             /* the folder that was asked for, if `traces` is not it */
    ARRAY(const char *) refusals; /* of workers, which don't stop the rest */
};

/* `settings` are "NAME=value". It fails only if the process itself can't be attached. Free the
 * refusals' rows either way. */
bool attach_tree(struct attachment *attachment, pid_t pid, const char *const *settings,
                 const struct out_folder *folder, struct failure *failure);

/* `others` may have left its tree. */
bool detach_tree(struct attachment *attachment, pid_t pid, const struct pids *others,
                 struct failure *failure);

/* Adds a process and its descendants that run the same executable, parents first. */
void list_tree(struct pids *pids, pid_t pid);

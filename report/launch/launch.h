/* The steps of `heaptag run`, in the order that it takes them. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "report/base/failure.h"

/* program.c. The file that execvp will run, or NULL. */
const char *program_find(const char *name);
/* False, with the reason, if the loader will not preload into the program. One that
 * can't be found or read passes: starting it will tell. */
bool program_can_be_profiled(const char *name, struct failure *failure);

/* preload.c. The library to preload for --allocator: NULL for the program's own. */
bool allocator_find(const char *name, const char **library, struct failure *failure);
/* The absolute path of libheaptag.so, found from the command's own. */
bool library_find(const char **library, struct failure *failure);
bool preload_can_hold(const char *path);
/* Puts heaptag's library, then the allocator if any, at the front of LD_PRELOAD. */
bool preload_arrange(const char *allocator, struct failure *failure);

struct out_folder {
    const char *path;
    bool made;
};

struct ending {
    pid_t pid;
    int status; /* as a shell would give it */
    int signal; /* that ended the program, or 0 */
};

/* out_folder.c. Makes the folder `chosen`, or a fresh one if that is NULL. */
bool out_folder_make(struct out_folder *folder, const char *chosen, struct failure *failure);
/* Folds the ledgers that the run's dead processes left, and records the signal. What it can't do,
 * it says on stderr. Returns how many traces the run has. */
size_t out_folder_finish(const struct out_folder *folder, const char *run,
                         const struct ending *ending);
/* Removes it, if it was made for this run and is empty. */
void out_folder_abandon(const struct out_folder *folder);

/* keeper.c. For --keep. Set the first two. */
struct keeper {
    int64_t keep_bytes; /* negative to do nothing */
    const char *run;
    pid_t pid; /* of the prune that is at work */
    time_t last;
    bool has_complained;
};

/* Starts a prune that spares the program's own traces, at most once a second. */
void keeper_tick(struct keeper *keeper, const struct out_folder *folder, pid_t program);
void keeper_wait(struct keeper *keeper);
/* Prunes once more, after the summary. */
void keeper_finish(const struct keeper *keeper, const struct out_folder *folder);

/* child.c. Runs the program to its end, passing on the signals that we are sent. False, with a
 * status, if it could not be started. Signals stay blocked, so that the trace can be finished.
 * Meanwhile it holds on to the files that the folder's processes load, for their names. */
bool child_run(char **arguments, const struct out_folder *folder, struct keeper *keeper,
               struct ending *ending, struct failure *failure);
/* Lets the user interrupt us again. */
void child_release_signals(void);
/* Our exit status. After SIGINT it does not return, as a calling shell needs to stop its script. */
int child_pass_on(const struct ending *ending);

/* A .live file, from outside its process: finding it, opening it, and adding it to its trace. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "report/base/files.h"
#include "tagger/format/memory.h"

/* What a process has in memory, and how much of that is heaptag's; 0 where unknown. */
struct residence {
    uint64_t rss_bytes, own_bytes;
    struct resident resident;
    pid_t pid; /* its living_thread_of, as seen from here; in a container that is not its own id */
    struct sharing sharing;
};

struct ledger_file {
    const char *path;
    struct mapping mapping;
    struct ledger_view *view;
    bool running;
    struct residence residence;
    uid_t owner;
    ino_t inode;
};

/* The two files of a process image, given the path of either. The trace may be a .jsonl.gz. NULL if
 * the path is named as neither, or can have no ledger. */
const char *ledger_path_beside(const char *path);
const char *trace_path_beside(const char *path);

bool ledger_file_open(struct ledger_file *ledger, const char *path, bool writable,
                      struct failure *failure);
void ledger_file_close(struct ledger_file *ledger);

/* Opens the ledger that a running process counts in, inside a container too. */
bool ledger_file_of_process(struct ledger_file *ledger, pid_t pid, bool writable,
                            struct failure *failure);

/* For a running ledger that was opened by its path: fills in `residence`, if its process is one
 * that can be seen from here. */
void ledger_file_survey(struct ledger_file *ledger);

/* The lines that the trace lacks, in memory for the caller to free even on failure. */
bool ledger_file_rest(const struct ledger_file *ledger, bool with_header, char **text,
                      size_t *length, struct failure *failure);

/* Appends a snapshot to the trace of a running process. The ledger must be writable, and the label
 * may be NULL. */
bool ledger_file_snapshot(const struct ledger_file *ledger, const char *label, int64_t *seq,
                          struct failure *failure);

/* The same, by the process's pid. Also gives the trace's path. */
bool process_snapshot(pid_t pid, int64_t *seq, const char **path, struct failure *failure);

/* Moves what the ledger of a dead process holds into its trace, and removes the ledger. On failure
 * both files still hold what they did. */
bool ledger_file_fold(const struct ledger_file *ledger, struct failure *failure);

/* Records in a trace that this signal ended its process. */
bool trace_append_ending(const char *path, int signal, struct failure *failure);

/* What a command's TRACE argument stands for: one process, the processes of a folder's run, or a
 * running process and its descendants. An answer runs over them with subject_next, in the same way
 * for one as for thousands. */
#pragma once

#include "report/query/query.h"
#include "report/query/roster.h"

/* What is remembered of a snapshot while its trace is not loaded. */
struct stop {
    int64_t seq;
    const char *label;  /* or NULL */
    int64_t unix_us;    /* INT64_MAX if unknown */
    int64_t peak_bytes; /* the process's, so far */
    bool taken;         /* it is neither the start nor the end, nor a reading of the ledger */
};

/* One process image. Its figures are those of its last snapshot. */
struct member {
    struct trace_header header;
    const char *path;
    pid_t seen_as;
    struct counts heap;
    int64_t inherited_bytes;
    enum fate fate;
    int signal;
    size_t depth;             /* in the tree */
    bool scanned;             /* for leaks, at some time */
    bool thinned;             /* its trace lacks older snapshots */
    bool own_numbers;         /* it took snapshots unasked, so their numbers are no other's */
    bool selected;            /* `--pid` leaves the others in the tree, but out of the answer */
    bool kept;                /* an answer points into its profile, which so stays loaded */
    ARRAY(struct stop) stops; /* by seq, and never empty */
    struct profile *profile;  /* NULL while it is not loaded */
};

struct subject {
    /* The lead: the process that an answer about just one describes. It is always loaded. */
    struct profile *profile;
    ARRAY(struct member) members; /* a parent, then its children */
    size_t selected;              /* how many of them */
    struct table tags;            /* across all members, as each last was */
    const char *folder;           /* NULL for a file, and for a pid with no descendants */
    const char *top;              /* the ledger of the process whose tree this is, or NULL */
    size_t other_traces;          /* in the folder, of other runs */
    bool by_peak;                 /* the lead was chosen as the largest of several */
    bool by_records;              /* or as the largest of those with records */
    bool keeps_cited;             /* profiles that rows of stacks point into stay loaded */
    struct folder_locks locks;    /* since members are loaded again, by their paths */
    const struct rules *rules;
    struct limits limits; /* on what was left out */
};

/* The lead is the process whose pid was given, or else the one with the largest peak. Free the
 * subject whether or not this succeeds. */
bool subject_open(struct subject *subject, const struct selection *selection,
                  struct failure *failure);
void subject_free(struct subject *subject);

/* Selects the same run or tree as `selection` did, whatever has started or ended since. */
struct selection subject_again(const struct subject *subject, const struct selection *selection);

/* A subject of this profile alone. subject_leave frees it, but leaves the profile. */
struct subject subject_of(struct profile *profile);
void subject_leave(struct subject *subject);

/* The selected member after `member`, or the first after NULL, with its profile loaded; NULL after
 * the last. The profile of `member` may be freed. A running process is read only once, so every
 * pass sees the same figures. */
struct member *subject_next(struct subject *subject, struct member *member);

/* Its latest snapshot with the label, or without one the snapshot `seq`. NULL if it has none. */
const struct stop *member_stop(const struct member *member, int64_t seq, const char *label);
/* If the lead lacks one of the two snapshots, makes a lead of the largest member that has both, or
 * failing that the second. False unless the lead then has both. */
bool subject_prefer(struct subject *subject, int64_t from, const char *from_label, int64_t to,
                    const char *to_label);

/* Whether heaptag still counts in any of the selected processes. */
bool subject_is_running(const struct subject *subject);

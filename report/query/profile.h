/* A trace made ready for questions. Stacks, symbols and tags are worked out when first needed, and
 * kept. Answering adds to `limits`, so read those last. */
#pragma once

#include "report/symbols/symbols.h"
#include "tagger/rules/rules.h"

struct profile {
    struct trace trace;
    const struct rules *rules; /* to tag afresh with, or NULL; the caller's */
    struct limits limits;
    size_t limits_pooled; /* how many of them an answer has taken */
    bool cited;           /* a row of a table by stack points into its stacks */
    /* NULL or empty until profile_need_stacks: */
    struct stacks stacks;
    struct symbols *symbols;
    struct sites *sites;
    struct retagger *retagger;
};

/* Takes the trace over. */
struct profile *profile_of(struct trace *trace, const struct rules *rules);
/* `target` is a trace, a ledger or a running process's pid. NULL on failure. */
struct profile *profile_load(const char *target, const struct rules *rules,
                             struct failure *failure);
void profile_need_stacks(struct profile *profile);
/* Frees what profile_need_stacks made. The profile can still be used. */
void profile_drop_stacks(struct profile *profile);
void profile_free(struct profile *profile);

/* Gives the places of a stack one by one, innermost first, and then NULL. Set the first three. */
struct stack_walk {
    struct profile *profile;
    uint32_t node;     /* of the calls that are still to come */
    size_t calls_left; /* it stops after so many */
    const struct place *place;
};

const struct place *stack_next(struct stack_walk *walk);

enum { SEQ_DEFAULT = -1 };

/* The last for SEQ_DEFAULT; NULL, with the failure set, if there is none. */
const struct snapshot *find_snapshot(const struct trace *trace, int64_t seq,
                                     struct failure *failure);
/* The same, or if `label` is not NULL the latest snapshot that has it. */
const struct snapshot *find_labelled(const struct trace *trace, int64_t seq, const char *label,
                                     struct failure *failure);
/* Ends the error for a snapshot that a thinned trace lacks. */
extern const char may_be_thinned[];

/* The labels of timed snapshots on either side of a time that is no label. */
struct nearest {
    const char *wanted, *before, *after;
};

void nearest_consider(struct nearest *nearest, const char *label);
/* The end of an error, or "" if `wanted` is no time or no label was one. */
const char *nearest_text(const struct nearest *nearest);

/* One process's heap at one snapshot. Its peak, and what each row held then, come from `peak`: the
 * snapshot, up to this one, that saw the highest. */
struct moment {
    struct profile *profile;
    const struct snapshot *snapshot, *peak;
    struct counts heap;
    bool emptied, off_peak;
    bool has_cells;
    struct cells cells;
};

struct moment moment_at(struct profile *profile, const struct snapshot *snapshot);
/* These two are for a total over processes, and are called before anything else. The first makes
 * what the process holds count as left, and not as live, since it has ended. The second makes its
 * peak count as nothing, since it was not running when the total was highest. */
void moment_empty(struct moment *moment);
void moment_leave_peak(struct moment *moment);
/* A cell may come twice, with counts to be added. */
const struct cells *moment_cells(struct moment *moment);
/* Frees the cells. The moment can still be used. */
void moment_free(struct moment *moment);

/* What a row of `source` adds to the moment: its bytes at the peak if `source` is the moment's
 * `peak`, and its other counts if `source` is the moment's `snapshot`. */
struct counts moment_share(const struct moment *moment, const struct snapshot *source,
                           struct counts counts);

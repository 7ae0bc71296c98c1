/* A trace made ready for questions. Stacks, symbols and tags are worked out when first needed, and
 * kept. Answering adds to `limits`, so read those last. */
#pragma once

#include "report/symbols/symbols.h"
#include "tagger/rules/rules.h"

struct profile {
    struct trace trace;
    const struct rules *rules; /* to tag afresh with, or NULL; the caller's */
    struct limits limits;
    /* NULL or empty until profile_need_stacks: */
    struct stacks stacks;
    struct symbols *symbols;
    struct sites *sites;
    struct retagger *retagger;
};

/* Takes the trace over. */
struct profile *profile_of(struct trace *trace, const struct rules *rules);
/* NULL on failure. */
struct profile *profile_load(const char *path, const struct rules *rules, struct failure *failure);
void profile_need_stacks(struct profile *profile);
void profile_free(struct profile *profile);

/* The heap at one snapshot. Its peak, and what each row held then, are those of the snapshot up to
 * it that saw the highest peak. */
struct moment {
    struct profile *profile;
    const struct snapshot *snapshot, *peak;
    struct counts heap;
    struct cells cells;
    bool has_cells;
};

struct moment moment_at(struct profile *profile, const struct snapshot *snapshot);
/* A cell may come twice, with counts to be added. */
const struct cells *moment_cells(struct moment *moment);
/* Appends everything that limits what has been answered about the moment so far. */
void moment_limits(const struct moment *moment, struct limits *limits);
void moment_free(struct moment *moment);

/* Keeps, of a row of the moment's `snapshot` or of its `peak`, what that snapshot is believed on.
 */
struct counts moment_share(const struct moment *moment, const struct snapshot *source,
                           struct counts counts);

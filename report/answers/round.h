/* A round of snapshots: one of each running process of a subject, all under one label. */
#pragma once

#include "report/answers/subject.h"

struct shot {
    const struct member *member;
    int64_t seq;
};

struct round {
    const char *label; /* NULL for one process and no label */
    ARRAY(struct shot) shots;
    ARRAY(const char *) refusals; /* why, for each running process that has none */
};

/* Whether it can name a snapshot, and not be taken for a number. */
bool is_label(const char *text);

/* With no label, the processes of a folder get one that is new. It fails if no snapshot was taken.
 * Free the round whether or not this succeeds. */
bool round_take(struct round *round, const struct subject *subject, const char *label,
                struct failure *failure);
/* Stores names in the traces that got a snapshot. Those stand whether or not this succeeds. */
bool round_seal(const struct round *round, struct failure *failure);
void round_free(struct round *round);

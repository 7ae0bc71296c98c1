/* Storing in traces the names that their calls have here and now. */
#pragma once

#include "report/query/roster.h"

/* One that is zeroed is empty; free its limits' rows. */
struct seal_tally {
    size_t traces, calls;
    size_t named, with_lines;
    size_t added;         /* calls that the traces knew less about before */
    struct limits limits; /* on the names, and on traces of a folder that were left out */
};

/* Goes on past a trace that can't be written, and then fails with the first such cause. */
bool seal_selection(const struct selection *selection, struct seal_tally *tally,
                    struct failure *failure);
/* The same, for a command that has another job. The failure says that it is about names. */
bool seal_in_passing(const struct selection *selection, struct failure *failure);

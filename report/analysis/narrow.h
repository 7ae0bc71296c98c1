/* Questions about part of the heap: the sites of one tag, or the stacks of one thread. */
#pragma once

#include "report/analysis/profile.h"

/* Each is a name (base/names.h), or NULL for any. */
struct focus {
    const char *tag, *thread, *function;
    const struct place *site; /* stricter than `function`: its line too */
};

/* Never NULL. The profile's stacks must be loaded, as they are once it has given a cell. */
const char *cell_tag(struct profile *profile, const struct cell *cell);

/* The names of a moment's threads, by the id that cells have. */
struct thread_names {
    ARRAY(const char *) names;
    struct map by_id;
};

struct thread_names thread_names_of(const struct moment *moment);
const char *thread_name(const struct thread_names *threads, uint32_t id);
void thread_names_free(struct thread_names *threads);

/* Drops the cells outside the focus, and makes the moment's heap the sum of the rest. Afterwards
 * only its breakdowns by site and by stack mean anything. */
void moment_narrow(struct moment *moment, const struct focus *focus);

/* Runtimes that keep their objects out of the heap, known by the mappings that they make. */
#pragma once

#include "report/query/profile.h"

struct runtime {
    const char *modules, *functions; /* globs */
    const char *manager, *remedy;    /* words for a limit */
    bool collects; /* its objects keep their blocks until a collector finds them dead */
};

static inline int64_t most_mapped(const struct cell *cell) {
    const struct counts *counts = &cell->counts;
    return counts->at_peak_bytes > counts->live_bytes ? counts->at_peak_bytes : counts->live_bytes;
}

/* The one that made a mapping's cell, or NULL. */
const struct runtime *runtime_of(struct profile *profile, const struct cell *cell);

/* The live bytes of Python's arenas, and their bytes at the peak. The first has inherited ones. */
struct counts python_arenas_at(const struct moment *moment);
struct counts python_arenas_of(const struct moment *moment, bool with_inherited);

/* Says so if Python's arenas or PHP's own manager are in use, however little they hold; or if
 * a collector decides what named requests hold. */
void runtimes_add_limits(struct limits *limits, const struct moment *moment);

/* The one shape of every answer: named rows of counts, merged by key. A table that is zeroed is
 * empty. Rows point into the profile that they came from, which must outlive them. */
#pragma once

#include "report/base/map.h"
#include "report/trace/trace.h"

struct row {
    uint64_t key;
    struct tally tally;
    /* For sites and stacks: */
    const struct place *place;
    struct profile *profile;
    uint32_t node;
    bool several_lines; /* so the place stands for its function alone */
};

struct table {
    struct row *rows;
    size_t count, capacity;
    struct map index;
};

enum measure { MEASURE_LIVE, MEASURE_AT_PEAK };

static inline int64_t measured(const struct counts *counts, enum measure measure) {
    return measure == MEASURE_LIVE ? counts->live_bytes : counts->at_peak_bytes;
}

/* Adds the row's counts (`sign` 1) to those of its key, or subtracts them (-1). The first row with
 * a key gives everything else. The result is valid until the table next changes. */
struct row *table_add(struct table *table, const struct row *row, int sign);
struct row *table_add_named(struct table *table, const char *name, const struct counts *counts);
/* NULL if absent. Only until the table is sorted. */
const struct row *table_find(const struct table *table, uint64_t key);

/* The largest first, whatever its sign. Nothing can be added afterwards. */
void table_sort(struct table *table, enum measure measure);
/* Of the rows from `first` on. */
struct counts table_sum(const struct table *table, size_t first);
void table_free(struct table *table);

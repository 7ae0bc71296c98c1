/* The one shape of every answer: named rows of counts, merged by key. A table that is zeroed is
 * empty. It may hold the rows of several processes, and outlasts them but for a row's `profile`,
 * which only a table by stack needs. */
#pragma once

#include "report/query/groupings.h"
#include "report/query/profile.h"
#include "report/query/threads.h"

struct row {
    uint64_t key;
    const char *name;                  /* under the last of its groupings */
    const char *names[GROUPING_COUNT]; /* under each of them */
    struct counts counts;
    struct thread thread;     /* by thread */
    const struct place *site; /* by site or stack; NULL for a row with no stack */
    struct profile *profile;  /* with `node`, the first stack that came to such a row */
    uint32_t node;
    uint64_t first_process, last_process, last_holder; /* each a trace_key */
    uint32_t holders;      /* how many processes hold, or left, some of it */
    uint32_t live_holders; /* and how many of those are running */
    uint32_t branch;       /* by path: in the query's call tree */
    bool stands_out;       /* a table that is cut short still shows it */
    bool several_lines;    /* so the site stands for its function alone */
};

struct table {
    struct row *rows;
    size_t count, capacity;
    struct map index;
};

/* Adds the row's counts (`sign` 1) to those of its key, or subtracts them (-1). The first row with
 * a key gives everything else. The result is valid until the table next changes. */
struct row *table_add(struct table *table, const struct row *row, int sign);
/* NULL if absent. */
const struct row *table_find(const struct table *table, const char *name);

/* The largest first, whatever its sign. */
void table_sort(struct table *table, enum counter measure);
/* The same, or with `by_name` in that order. */
void table_order(struct table *table, enum counter measure, bool by_name);
/* Keeps the rows whose counts are not all zero. */
void table_drop_empty(struct table *table);
/* Of the rows from `first` on. */
struct counts table_sum(const struct table *table, size_t first);
void table_free(struct table *table);

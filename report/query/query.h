/* The one group-by. A query sums cells into the rows of a table, by any set of groupings. For a set
 * of processes, add the moment of each to one table. Unless the query has a filter, what is added
 * sums to the moment's heap: what a damaged trace lacks goes to an (unattributed) row, with a
 * limit. Tables come unsorted. */
#pragma once

#include "report/query/call_tree.h"
#include "report/query/table.h"

struct query {
    unsigned keys;    /* KEY(BY_TAG) | KEY(BY_SITE), for example */
    bool of_mappings; /* the program's own mappings, and not the heap */
    enum thread_match threads;
    const struct snapshot
        *threads_at;  /* whose names and states threads have; NULL for the moment's */
    bool by_function; /* sites and stacks match by function, whatever their lines and addresses */
    struct call_tree *tree; /* for BY_PATH */
    /* Filters. Only the cells count that would be in a row of this name, or with this key, if they
     * were grouped by that grouping alone; and that have some of a counter, given as 1 << COUNTER.
     */
    const char *named[GROUPING_COUNT];
    uint64_t keyed[GROUPING_COUNT];
    unsigned with_any;
};

/* `sign` is 1 to add the moment to the table, and -1 to subtract it. */
void query_add(struct table *table, const struct query *query, struct moment *moment, int sign);
struct table query_table(const struct query *query, struct moment *moment);
/* Rows that did not change are left out. Moments of two processes are matched by names alone. */
struct table query_change(struct query query, struct moment *from, struct moment *to);

/* A query at work on one process, for callers that keep figures of their own beside each row. */
struct grouper {
    struct query query;
    struct profile *profile;
    uint64_t process; /* its trace_key */
    struct threads threads;
    uint64_t *stack_keys; /* these two are by node, and NULL until they are needed */
    uint32_t *branches;
};

struct grouper grouper_open(const struct query *query, const struct moment *moment);
/* The row that the cell was added to, or NULL if a filter left it out. */
struct row *grouper_add(struct grouper *grouper, struct table *table, const struct cell *cell,
                        int sign);
/* Adds what the cells of a snapshot lack of its totals. */
struct row *grouper_add_rest(struct grouper *grouper, struct table *table,
                             const struct snapshot *snapshot, struct counts rest, int sign);
void grouper_close(struct grouper *grouper);

/* What a grouping is given: a cell, or a tally that stands for several. */
struct item {
    struct cell cell;
    const char *tag;       /* under the profile's rules; NULL if unknown */
    const char *stackless; /* if it has no stack, the name of its site */
};

/* Fills in what the grouping says of the item's row, and gives that grouping's part of the key. */
uint64_t grouping_identify(enum grouping grouping, struct grouper *grouper, const struct item *item,
                           struct row *row);

/* Tables for people. Figures come first and the name last, so no name can upset the columns. */
#pragma once

#include "report/query/table.h"
#include "report/text/output.h"

/* Which tables an answer's text has. With no choice made, all the usual ones, cut to a screen. */
struct view {
    bool only;
    enum grouping grouping; /* with `only` */
    bool processes;
    bool entries;  /* the tables are of time */
    bool mappings; /* the tables are of those, and not of the heap */
    size_t top;    /* rows of a table, or 0 for as many as suit the view */
};

struct layout {
    const char *title;
    enum grouping grouping;
    enum counter measure; /* that the table is sorted by, and bars show */
    size_t top;           /* rows shown; the rest become one "other" row */
    bool changes;
};

void print_table(const struct output *output, const struct table *table,
                 const struct layout *layout);

/* Of a table for each grouping, those that the view has. */
void print_tables(const struct output *output, const struct table *tables, enum counter measure,
                  bool changes, const struct view *view);

/* What follows a function's name in a stack, or NULL. */
const char *call_note(const struct place *place);
/* What tells a thread from others of its name, or NULL. */
const char *thread_note(const struct thread *thread);

/* At most `top` of them. */
void print_limits(const struct output *output, const struct limits *limits, size_t top);

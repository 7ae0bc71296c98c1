/* Tables for people. Figures come first and the name last, so no name can upset the columns. */
#pragma once

#include "report/query/table.h"
#include "report/text/output.h"

/* The lines beside the tables. Each level has those of the ones before it. */
enum detail { DETAIL_LEAST, DETAIL_MEMORY, DETAIL_WAITS, DETAIL_LOADS };

/* How many rows each table gets among the others. A table with none is left out. */
struct ration {
    size_t rows[GROUPING_COUNT];
    size_t scopes, calls, processes;
    enum detail detail;
};

/* Which tables an answer's text has. With no choice made, all the usual ones, cut to a screen. */
struct view {
    bool only;
    enum grouping grouping; /* with `only` */
    bool processes;
    bool entries;           /* the tables are of time */
    bool requests;          /* and of those, only that of requests by name */
    const char *entry_sort; /* the column that those are sorted by, or NULL for the total */
    bool mappings;          /* the tables are of those, and not of the heap */
    size_t top;             /* rows of a table, or 0 for as many as suit the view */
    bool sorted, by_name;   /* the order of rows was chosen */
    bool whole_names;
    const struct ration *ration; /* set by print_on_a_screen */
};

struct layout {
    const char *title;
    enum grouping grouping;
    enum counter measure; /* that the table is sorted by, and bars show */
    size_t top;           /* rows shown; the rest become one "other" row */
    bool changes;
    bool peaks_apart; /* they were at different times, so the rest have their largest, not their sum
                       */
    bool unfolds_peak; /* the rows that held most at the peak, and left most, are always shown */
};

void print_table(const struct output *output, const struct table *table,
                 const struct layout *layout);

/* Of a table for each grouping, those that the view has. */
void print_tables(const struct output *output, const struct table *tables, enum counter measure,
                  bool changes, const struct view *view);

/* "live bytes", "bytes at the peak" */
const char *measure_words(const struct output *output, enum counter measure);

/* What follows a function's name in a stack, or NULL. */
const char *call_note(const struct place *place);
/* What tells a thread from others of its name, or NULL. */
const char *thread_note(const struct thread *thread);

/* At most `top` of them, and by preference those that make a figure doubtful. */
void print_limits(const struct output *output, const struct limits *limits, size_t top);

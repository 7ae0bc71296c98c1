/* Tables for people. Figures come first and the name last, so no name can upset the columns. */
#pragma once

#include "report/analysis/breakdown.h"
#include "report/render/text.h"

struct layout {
    const char *title;
    enum grouping grouping;
    enum measure measure; /* that the table is sorted by, and bars show */
    size_t top;           /* rows shown; the rest become one "other" row */
    bool changes;
};

void print_table(const struct output *output, const struct table *table,
                 const struct layout *layout);

/* Where a place is, for after its function's name; or NULL where that name says it all. */
const char *whereabouts(const struct place *place, bool with_line);
/* What tells a thread from others of its name, or NULL. */
const char *thread_note(const struct tally *thread);

/* At most `top` of them. */
void print_limits(const struct output *output, const struct limits *limits, size_t top);

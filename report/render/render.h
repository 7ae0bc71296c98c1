/* The forms of an answer: text for people, and JSON. */
#pragma once

#include "report/analysis/answer.h"
#include "report/render/text.h"

/* Which tables the text has. With neither `only` nor `processes`, all of them, cut to a screen. */
struct view {
    bool only;
    enum grouping grouping; /* with `only` */
    bool processes;
    bool entries;  /* the tables are of time */
    bool mappings; /* the tables are of those, and not of the heap */
    size_t top;    /* rows of a table, or 0 for as many as suit the view */
};

void print_summary(const struct output *output, struct summary *summary, const struct view *view);
void print_difference(const struct output *output, const struct difference *difference,
                      const struct subject *from_subject, const struct subject *to_subject,
                      const struct view *view);

/* One object with every row. It is written as it is made, so it needs no memory to speak of. */
void write_summary_json(FILE *stream, const struct summary *summary, bool with_stacks);
void write_difference_json(FILE *stream, const struct difference *difference, bool with_stacks);

/* Parts that more than one form has. */

void print_change_headline(const struct output *output, const struct difference *difference);
void print_breakdowns(const struct output *output, const struct table *tables, enum measure measure,
                      bool changes, const struct view *view);
void print_processes(const struct output *output, const struct summary *summary,
                     const struct view *view);
/* Says which process and run of a folder the answer is about, where there was a choice. */
void print_choice(const struct output *output, const struct subject *subject);
/* Most programs have freed nearly everything by the time they end, and what is left says little. */
bool peak_says_more(const struct moment *moment);
/* "exited", "ended by SIGKILL" */
const char *describe_fate(enum fate fate, int signal);

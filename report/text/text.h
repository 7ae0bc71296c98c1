/* Answers as text for people. */
#pragma once

#include "report/answers/check/check.h"
#include "report/answers/summary.h"
#include "report/model/records.h"
#include "report/text/tables.h"

void print_summary(const struct output *output, struct summary *summary, const struct view *view);
void print_difference(const struct output *output, struct difference *difference,
                      const struct subject *from_subject, const struct subject *to_subject,
                      const struct view *view);
void print_check(const struct output *output, const struct check *check);
/* A frame or request on one line. */
void print_record(const struct output *output, const struct record *record);

/* The parts of those. */

void print_change_headline(const struct output *output, const struct difference *difference);
void print_processes(const struct output *output, const struct summary *summary,
                     const struct view *view);
/* Says which process and run of a folder the answer is about, where there was a choice. */
void print_choice(const struct output *output, const struct subject *subject);

/* The account of RSS, and a line on the mappings if there are any. */
void print_memory(const struct output *output, const struct memory *memory);
/* Its first line names the site that grows fastest. Nothing for a run of under a second. */
void print_growth(const struct output *output, const struct growth *growth);
/* For a diff: the line that comes before the heap's, if any; the others; and `--mappings`. */
void print_footprint_lead(const struct output *output, struct footprint_change *change,
                          enum footprint_lead lead, const char *span);
void print_footprint_rest(const struct output *output, struct footprint_change *change,
                          enum footprint_lead lead);
void print_mapping_changes(const struct output *output, struct footprint_change *change,
                           const struct view *view);
/* The tables of `report --mappings`. */
void print_mappings(const struct output *output, struct mappings *mappings, enum counter measure,
                    const struct view *view);

/* The costliest scopes and hostcalls; at most `top` of each. With `whole`, hostcalls get a table
 * even where the program has no scopes. */
void print_entries(const struct output *output, const struct timing *timing, size_t top,
                   bool whole);
/* The `perf:` lines, and those on hostcalls, connections and module loads. */
void print_perf(const struct output *output, const struct timing *timing, int64_t peak_bytes);

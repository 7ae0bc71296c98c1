/* Answers as text for people. */
#pragma once

#include "report/answers/check/check.h"
#include "report/answers/summary.h"
#include "report/model/records.h"
#include "report/text/tables.h"

void print_summary(const struct output *output, struct summary *summary, const struct view *view);
void print_difference(const struct output *output, struct difference *difference,
                      const struct view *view);
void print_check(const struct output *output, const struct check *check);
/* A frame or request on one line. */
void print_record(const struct output *output, const struct record *record);
/* The lines under that: its split, its cause's stack and its allocation sites. It must be named. */
void print_record_detail(const struct output *output, const struct record *record);
/* A line on the first of these, if its cause is known. */
void print_slowest(const struct output *output, const struct records *worst, bool with_pid);
/* A proxy's slowest request only waited for a peer, so the next program's slowest is shown too. */
void print_slowest_behind(const struct output *output, const struct records *of_programs);
/* "85 us", "1.2 ms" */
const char *format_short(int64_t us);
const char *format_connections(const struct connections *connections);

/* The parts of those. */

void print_change_headline(const struct output *output, const struct difference *difference);
void print_processes(const struct output *output, const struct summary *summary,
                     const struct view *view);
void print_shifts(const struct output *output, const struct difference *difference,
                  const struct view *view);
/* Nothing, unless the subject is a folder that has more than its run. It may be NULL. */
void print_other_runs(const struct output *output, const struct subject *subject);
/* "gunicorn", "cc1, as and 2 more" */
const char *describe_programs(const struct summary *summary);
/* "`before`", "snapshot 2", "now" */
const char *describe_scene(const struct scene *scene);
/* The output for the tables of a scene. */
struct output output_for(const struct output *output, const struct scene *scene,
                         const struct view *view);

/* What a part of RSS is called, which an attach changes. */
const char *rss_part_label(enum rss_part part, bool attached);
/* The account of RSS, and a line on the mappings if there are any. */
void print_memory(const struct output *output, const struct memory *memory);
/* Its first line names the site that grows fastest. Nothing for a run of under a second. */
void print_growth(const struct output *output, const struct growth *growth);
bool mappings_lead(const struct growth *growth);
/* To follow a line that blames a mapping's site. False if Python has no arenas, and so says
 * nothing. */
bool print_arena_doubt(const struct output *output, const struct limits *limits);
/* "remember (cache.py:4)" */
const char *describe_mapping_site(const struct row *row);
/* For a diff: the line that comes before the heap's, if any; the others; and `--mappings`. */
void print_footprint_lead(const struct output *output, struct footprint_change *change,
                          enum footprint_lead lead, const char *span);
void print_footprint_rest(const struct output *output, struct footprint_change *change,
                          enum footprint_lead lead);
void print_mapping_changes(const struct output *output, struct footprint_change *change,
                           enum counter measure, const struct view *view);
/* The tables of `report --mappings`. */
void print_mappings(const struct output *output, struct mappings *mappings, enum counter measure,
                    const struct view *view);

/* The costliest scopes and hostcalls. Among other tables, hostcalls get one only where the program
 * has scopes. */
void print_entries(const struct output *output, const struct timing *timing,
                   const struct view *view);
/* Whether the tables of print_entries can be sorted by a column of this title. */
bool entries_have_column(const char *title);
/* The lines on hostcalls, connections and, if wanted, module loads. */
void print_waits(const struct output *output, const struct timing *timing, bool with_loads);
/* The slowest name of requests and the one that holds most, in a line; and a table of names. */
void print_names_line(const struct output *output, const struct record_summary *requests);
void print_request_names(const struct output *output, const struct record_summary *requests,
                         const struct view *view);
/* "1.5 MB", or ">=1.5 MB" if that is only a part, or "1.5 MB?" if it may also be too high. */
const char *format_seen(int64_t bytes, enum sight sight);
/* A line on the oldest that have not ended, if there are any. */
void print_open_requests(const struct output *output, const struct record_summary *requests);
/* The `perf:` lines. They give the heap's peak too, unless that is NULL. */
void print_perf(const struct output *output, const struct timing *timing, const char *peak);

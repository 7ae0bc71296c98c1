/* Answers as JSON. Each `_json` function gives a new reference. docs/json.md lists the keys. */
#pragma once

#include <stdio.h>

#include "report/answers/check/check.h"
#include "report/answers/readings.h"
#include "report/answers/summary.h"
#include "report/json/values.h"
#include "report/model/records.h"

/* One object with every row. Tables are written row by row, so they need no memory to speak of. The
 * keys at the top describe one process. `merged`, of all together, may be NULL. */
void write_summary_json(FILE *stream, struct summary *summary, struct summary *merged);
void write_difference_json(FILE *stream, struct difference *difference, struct difference *merged);
/* What `merged` holds, with `process` and `processes`, as an object of its own. */
void write_merged_json(FILE *stream, struct summary *merged);
/* The same objects, with the first `top` rows of each heap table, and KEY_omitted for the rest. */
json_t *summary_json(struct summary *summary, struct summary *merged, size_t top);
json_t *difference_json(struct difference *difference, struct difference *merged, size_t top);

json_t *check_json(const struct check *check);
/* What `heaptag read --json` prints. `merged` may be NULL. */
json_t *reading_json(const struct records *records, const struct limits *limits,
                     const struct readings *merged);
json_t *records_json(const struct records *records);
/* The answer of `read --worst`. */
json_t *worst_json(const struct records *records, const struct record_summary *requests,
                   const struct limits *limits);
/* Sets `open` and `oldest_open`, if any request is. */
void add_open_requests(json_t *object, const struct record_summary *requests);

/* Parts of a summary. Each is an object whose members go into it. */
json_t *memory_json(const struct memory *memory, bool with_stacks);
json_t *footprint_change_json(struct footprint_change *change);
json_t *timing_json(const struct summary *summary);
/* Of a merged summary. */
json_t *merged_timing_json(const struct summary *summary);
/* Those of timing_json that a sum (model/timing_sum.h) has too. */
json_t *timing_totals_json(const struct timing *timing);

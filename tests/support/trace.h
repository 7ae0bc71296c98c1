/* Reading traces and `--json` answers with Jansson, independently of report/. A trace is loaded as
 * an array of its lines. A look-up fails the test if what it seeks is absent; a find_ gives NULL.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "tests/support/process.h"

/* Every line must be whole, and a JSON object. */
json_t *load_trace(const char *path);
/* The one trace in ./heaptag.out. */
json_t *load_only_trace(void);
json_t *parse_json(const char *source);
/* What a successful command printed: heaptag_json("report", "heaptag.out") adds the --json. */
#define heaptag_json(...) json_printed_by(run_heaptag(__VA_ARGS__, "--json"))
json_t *json_printed_by(struct outcome outcome);

json_t *lines_of_kind(json_t *trace, const char *kind);
json_t *trace_header(json_t *trace);
json_t *snapshot_numbered(json_t *trace, json_int_t seq);
json_t *snapshot_labelled(json_t *trace, const char *label);
json_t *last_snapshot(json_t *trace);
/* Waits until a running process has written that snapshot and its diff; returns the trace so far.
 */
json_t *wait_for_snapshot(const char *path, json_int_t seq);

json_t *member(json_t *object, const char *key);
json_int_t number_at(json_t *object, const char *key);
const char *string_at(json_t *object, const char *key);
/* The first element of an array whose `key` is the string `value`. */
json_t *find_where(json_t *rows, const char *key, const char *value);
/* row(snapshot, "tags", "image"): by `name`, or in "sites" by `function`, in "limits" by `code`. */
json_t *row(json_t *object, const char *table, const char *name);
json_t *find_row(json_t *object, const char *table, const char *name);
json_int_t column_sum(json_t *object, const char *table, const char *key);
const char *shown_json(json_t *value);

/* The rows of `tags` and of `threads` each sum to the snapshot's totals. */
void assert_rows_sum_to_totals(json_t *snapshot);

#define assert_number(object, key, expected) assert_between(object, key, expected, expected)
#define assert_between(object, key, low, high)                                                     \
    do {                                                                                           \
        json_t *object_ = (object);                                                                \
        json_int_t got_ = number_at(object_, key);                                                 \
        json_int_t low_ = (json_int_t)(low), high_ = (json_int_t)(high);                           \
        cr_assert(low_ <= got_ && got_ <= high_, "%s is %lld, not %lld to %lld, in %s", key, got_, \
                  low_, high_, shown_json(object_));                                               \
    } while (0)
#define assert_string(object, key, expected) cr_assert_str_eq(string_at(object, key), expected)
#define assert_limit(object, code) ((void)row(object, "limits", code))
#define assert_no_limit(object, code) \
    cr_assert_null(find_row(object, "limits", code), "unexpected limit %s", code)

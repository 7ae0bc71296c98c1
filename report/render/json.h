/* The parts that JSON answers are made of. Each `_json` function gives a new reference. */
#pragma once

#include <stdio.h>

#include "report/analysis/breakdown.h"

/* Takes the value over. */
void write_value(FILE *stream, json_t *value);

json_t *text_json(const char *text);
void set_integer(json_t *object, const char *key, int64_t value);
/* Sets the counts in the object, and returns it. */
json_t *with_counts(json_t *object, const struct counts *counts, const char *peak_key);
json_t *place_json(const struct place *place, bool with_line);
json_t *row_json(const struct row *row, enum grouping grouping);
json_t *limits_json(const struct limits *limits);
json_t *trace_json(const struct trace *trace);

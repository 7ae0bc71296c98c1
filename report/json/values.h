/* The parts that JSON answers are made of. Each `_json` function gives a new reference. */
#pragma once

#include <stdio.h>

#include "report/query/table.h"

/* Takes the value over. */
void write_value(FILE *stream, json_t *value);

json_t *text_json(const char *text);
void set_integer(json_t *object, const char *key, int64_t value);
/* Adds to KEY_omitted, which counts the rows that were left out of the list KEY. */
void count_omitted(json_t *object, const char *key, size_t count);
/* Each sets the counts in the object, and returns it. Totals have `peak_bytes`. */
json_t *with_counts(json_t *object, const struct counts *counts);
json_t *with_totals(json_t *object, const struct counts *counts);
json_t *place_json(const struct place *place, bool with_line);
json_t *row_json(const struct row *row, enum grouping grouping);
json_t *limits_json(const struct limits *limits);
json_t *process_json(const struct trace_header *header, const char *path, enum fate fate,
                     int signal);
json_t *trace_json(const struct trace *trace);

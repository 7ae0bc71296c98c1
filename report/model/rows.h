/* The lines that are all integers: `calls`, `nodes` and `cells`. They are nearly all of a large
 * trace, and Jansson allocates for each number, so the form that heaptag writes is scanned
 * directly. Any other spelling of the same JSON goes through Jansson, with the same result. */
#pragma once

#include "report/model/trace.h"

struct numbers {
    int64_t *rows;
    size_t count, capacity;
};

/* The line's keys before `rows`, if it is a bulk line as heaptag writes them; or else NULL. */
json_t *rows_line_head(const struct bulk_line *line);
/* The same for a frame or request, of which a streamed trace has millions: its `kind` and `seq`.
 * Of a `symbols` line, its `kind` and `module`. */
json_t *rows_record_head(const struct bulk_line *line);

/* Replaces `numbers` by the first `columns` of each row, end to end. A row must have `least` of
 * them, and any others that it lacks are 0. False for a damaged line. */
bool rows_parse(const struct bulk_line *line, size_t least, size_t columns,
                struct numbers *numbers);

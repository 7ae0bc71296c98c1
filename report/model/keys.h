/* Reading the keys of a trace's lines. Only this folder includes it: the rest of the tool sees
 * typed structures. A key that is absent, or of another type, reads as 0, false or "". */
#pragma once

#include "report/model/timing.h"

/* `break` ends only the current turn. */
#define json_each(row, rows)                                                \
    for (size_t row##_at = 0; row##_at < json_array_size(rows); row##_at++) \
        for (json_t *row = json_array_get(rows, row##_at); row; row = NULL)

static inline int64_t integer_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

/* Never negative. */
static inline int64_t amount_at(const json_t *object, const char *key) {
    return integer_at(object, key) > 0 ? integer_at(object, key) : 0;
}

/* These two give a sane_figure. */
static inline int64_t figure_at(const json_t *object, const char *key) {
    return sane_figure(integer_at(object, key));
}

static inline int64_t figure_in(const json_t *array, size_t index) {
    return sane_figure(json_integer_value(json_array_get(array, index)));
}

static inline bool has_amount(const json_t *object, const char *key) {
    return json_is_integer(json_object_get(object, key)) && integer_at(object, key) >= 0;
}

static inline bool flag_at(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

static inline const char *name_at(const json_t *object, const char *key) {
    return name_of(json_string_value(json_object_get(object, key)) ?: "");
}

static inline struct limit limit_at(const json_t *row) {
    return (struct limit){limit_of_code(name_at(row, "code")), name_at(row, "code"),
                          name_at(row, "text")};
}

/* A row of `mapped`, or of a timeline's `stacks`, opens with this many columns that name a cell. */
enum { CELL_NAMING_COLUMNS = 5 };
struct cell cell_named_by(const json_t *row);

/* False, with nothing to free, for a damaged line. */
bool snapshot_read(struct snapshot *snapshot, const json_t *line);
/* Of a `timing` line or a record. */
struct connections connections_at(const json_t *object);
/* A new reference to the `timing` line that holds at the snapshot, or NULL. */
json_t *timing_line_at(const struct trace *trace, const struct snapshot *snapshot);
/* Takes the reference. */
struct timing timing_of(json_t *line);
struct entry entry_of(json_t *row);

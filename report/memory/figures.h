/* Reading sizes and times from a file that may hold any number. */
#pragma once

#include "report/trace/stacks.h"

/* From 0 to a bound that is far above any true figure, and low enough to add and scale. */
static inline int64_t sane_figure(int64_t figure) {
    const int64_t most = INT64_C(1) << 52;
    return figure < 0 ? 0 : figure > most ? most : figure;
}

static inline int64_t figure_at(const json_t *object, const char *key) {
    return sane_figure(integer_at(object, key));
}

/* 0 where the array has none. */
static inline int64_t figure_in(const json_t *array, size_t index) {
    return sane_figure(json_integer_value(json_array_get(array, index)));
}

/* A row of `mapped` or of a timeline's `stacks` opens with this many columns, which name a cell. */
enum { CELL_NAMING_COLUMNS = 5 };

static inline struct cell cell_named_by(const json_t *row, const struct stacks *stacks) {
    size_t node = (size_t)figure_in(row, 0);
    return (struct cell){.node = node < stacks->nodes.count ? (uint32_t)node : 0,
                         .thread = (uint32_t)figure_in(row, 1),
                         .tag = (uint32_t)figure_in(row, 2),
                         .pushed_tag = (uint32_t)figure_in(row, 3),
                         .scope_tag = (uint32_t)figure_in(row, 4)};
}

/* What cells can be grouped by. A new grouping is a row here and its function in groupings.c. */
#pragma once

#include <stddef.h>

/* GROUPING(NAME, word, key of its table in JSON, title of its table in text, rows there among other
 * tables, rows there alone). `report` and `diff` take `--by WORD` for each that has a JSON key, and
 * always show those with rows among other tables.
 *
 * A stack is the addresses of its calls, and a path only the names of their functions. */
#define GROUPINGS(GROUPING)                              \
    GROUPING(TAG, tag, "tags", "tag", 5, 40)             \
    GROUPING(THREAD, thread, "threads", "thread", 3, 40) \
    GROUPING(SITE, site, "sites", "call site", 5, 40)    \
    GROUPING(STACK, stack, "stacks", "stack", 0, 10)     \
    GROUPING(PATH, path, NULL, NULL, 0, 0)               \
    GROUPING(SCOPE, scope, NULL, NULL, 0, 0)             \
    GROUPING(PROGRAM, program, NULL, NULL, 0, 0)

#define GROUPING_ID(name, ...) BY_##name,
enum grouping { GROUPINGS(GROUPING_ID) GROUPING_COUNT };

/* Sets of groupings are these, joined with `|`. */
#define KEY(grouping) (1U << (grouping))

struct grouping_row {
    const char *word, *json_key, *title;
    size_t rows_among_others, rows_alone;
};

extern const struct grouping_row groupings[GROUPING_COUNT];

/* By its word in any letter case; GROUPING_COUNT if there is none. */
enum grouping grouping_named(const char *word);
/* The set that is always shown. */
unsigned groupings_usual(void);

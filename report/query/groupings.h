/* What cells can be grouped by. A new grouping is a row here and its function in groupings.c. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* GROUPING(NAME, word, key of its table in JSON, title of its table in text, whether it is there
 * unasked, its rows when it is there alone). `report` and `diff` take `--by WORD` for each that has
 * a JSON key.
 *
 * A stack is the addresses of its calls, and a path only the names of their functions. */
#define GROUPINGS(GROUPING)                                 \
    GROUPING(TAG, tag, "tags", "tag", true, 40)             \
    GROUPING(THREAD, thread, "threads", "thread", true, 40) \
    GROUPING(SITE, site, "sites", "call site", true, 40)    \
    GROUPING(STACK, stack, "stacks", "stack", false, 10)    \
    GROUPING(PATH, path, NULL, NULL, false, 0)              \
    GROUPING(SCOPE, scope, NULL, NULL, false, 0)            \
    GROUPING(PROCESS, process, NULL, NULL, false, 0)        \
    GROUPING(PROGRAM, program, NULL, NULL, false, 0)

#define GROUPING_ID(name, ...) BY_##name,
enum grouping { GROUPINGS(GROUPING_ID) GROUPING_COUNT };

/* Sets of groupings are these, joined with `|`. */
#define KEY(grouping) (1U << (grouping))

struct grouping_row {
    const char *word, *json_key, *title;
    bool usual;
    size_t rows_alone;
};

extern const struct grouping_row groupings[GROUPING_COUNT];

/* By its word in any letter case; GROUPING_COUNT if there is none. */
enum grouping grouping_named(const char *word);
/* The set that is always shown. */
unsigned groupings_usual(void);

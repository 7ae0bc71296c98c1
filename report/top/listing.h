/* What `top` shows of a reading, as text that the screen and --once both lay out. Strings are
 * names (base/names.h); a line's `name` and `note` are not yet printable. */
#pragma once

#include "report/answers/watch.h"

enum { COLUMN_COUNT = 5, COLUMN_WIDTH = 10, SORT_BY_NAME = COLUMN_COUNT, DRILL_MAX = 2 };
enum { P99_COLUMN = 1 }; /* of an entry */

/* Those before LIST_STACKS are where one starts; the rest are reached by drilling down. */
enum list {
    LIST_TAGS,
    LIST_THREADS,
    LIST_SITES,
    LIST_ENTRIES,
    LIST_PROCESSES,
    LIST_REQUESTS,
    LIST_STACKS,
    LIST_CALLS
};

struct line {
    uint64_t key; /* the same in every reading */
    const char *name, *note;
    double figures[COLUMN_COUNT];
    bool in_instructions, has_untimed;
    enum sight sight; /* of a name of requests, or SIGHT_PARTIAL for an entry that is partial */
    uint64_t process; /* the trace_key of the one that `node` is of */
    uint32_t node;
};

/* A line that was opened. What is listed under it is only its share. */
struct step {
    enum list list;
    struct line line;
};

/* Which list is shown, under which opened lines, and in what order. */
struct outline {
    enum list list;
    struct step steps[DRILL_MAX + 1];
    size_t depth;
    size_t sort; /* a column, or SORT_BY_NAME */
    bool reversed;
};

struct listing {
    struct line *rows;
    size_t count, capacity;
};

/* Sorted. Free its rows. */
struct listing listing_of(struct watch *watch, const struct outline *outline);

/* Whether it is one to start from. One process has no list of processes, and only requests with
 * names have a list. */
static inline bool list_is_offered(const struct watch *watch, enum list list) {
    if (list == LIST_REQUESTS) return watch->timing.requests.names.count;
    return list == LIST_PROCESSES ? watch->several : list < LIST_STACKS;
}

/* "tag" */
const char *list_noun(enum list list);
const char *column_title(enum list list, size_t column);
/* "-" for a rate, until there are two readings. */
const char *figure_text(const struct watch *watch, enum list list, const struct line *line,
                        size_t column);
/* What follows a line's name: a stack's callers, or else its note. NULL if nothing does. */
const char *line_note(struct watch *watch, enum list list, const struct line *line);

enum { HEADLINES_MAX = 5 };
/* The processes in a few printable lines, each to be freed. Returns how many. */
size_t headlines(const struct watch *watch, char *lines[HEADLINES_MAX]);

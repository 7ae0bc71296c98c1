/* The heap by tag, thread, site or stack: at a moment, or its change between two. The rows of a
 * table always sum to the moment's heap, or to its change. Tables come unsorted. */
#pragma once

#include "report/analysis/profile.h"
#include "report/analysis/table.h"

enum grouping { BY_TAG, BY_THREAD, BY_SITE, BY_STACK, GROUPING_COUNT };

struct table breakdown(struct moment *moment, enum grouping grouping);

/* The same threads, but with the finished ones of each name in one row. */
struct table threads_folded(const struct table *threads);

/* Rows that did not change are left out. Moments of two profiles are matched by name alone. */
struct table breakdown_change(struct moment *from, struct moment *to, enum grouping grouping);

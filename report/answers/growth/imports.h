/* A Python program that spends its run importing modules rises as evenly as a leak. Its stacks tell
 * the two apart. */
#pragma once

#include "report/answers/growth/trend.h"
#include "report/model/timeline.h"
#include "report/query/query.h"

/* The most that the heap and the mappings were seen to hold, by what Python was doing. */
struct import_shares {
    int64_t loaded; /* by the importer itself: the modules' code */
    int64_t other;  /* under no import, and not by the interpreter as it started */
};

struct import_shares import_shares_of(struct moment *last, const struct timeline *timeline);

/* Takes a steady verdict away, if that gain in the heap or mappings can only have been imports'. */
void trend_excuse_imports(struct trend *trend, int64_t gain, struct import_shares shares);

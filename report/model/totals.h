/* The sum of some ended processes of one program. It is written as a trace with pid 0 and one
 * snapshot, so every answer reads it as it reads any other. One that is zeroed is empty. */
#pragma once

#include <stdio.h>

#include "report/model/hooks.h"
#include "report/model/naming.h"
#include "report/model/stacks.h"
#include "report/model/timing_sum.h"

struct counted_limit {
    struct limit limit;
    size_t traces;
};

struct totals {
    struct trace_header header;
    size_t traces; /* added so far, earlier totals included */
    int64_t end_unix_us, peak_error_bytes;
    struct overlap overlap;
    struct counts heap; /* here and in each row, at_peak_bytes is of the largest process */
    struct tallies tags, threads; /* a thread's id is its index plus one */
    struct stacks stacks;
    ARRAY(struct call_naming) namings; /* by call */
    ARRAY(const char *) tag_names;     /* a tag's id is its index plus one */
    struct cells cells;
    ARRAY(struct size_class) sizes;
    ARRAY(const char *) rules;
    ARRAY(struct counted_limit) limits;
    struct hooks fired;
    struct timing_sum timing;
    const char *cost; /* of the scopes, or NULL */
    /* The images that came since the file was last written. Their files outlast that write for a
     * moment, or after a crash for longer, and this list tells readers to pass over them. */
    ARRAY(struct trace_header) absorbed;
    struct {
        struct map tags, threads, modules, calls, nodes, tag_names, cells, sizes, limits, fired;
    } index;
};

/* False if memory ran out. Faults of the stream are left in it. */
bool totals_write(struct totals *totals, FILE *stream);
void totals_free(struct totals *totals);

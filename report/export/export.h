/* Writing traces in other tools' formats. Processes are handed to a format one at a time and freed,
 * so a folder of thousands needs the memory of its largest. A new format is a file here and a line
 * in export.c. */
#pragma once

#include <stdio.h>

#include "report/analysis/subject.h"

enum export_value {
    VALUE_LIVE,
    VALUE_BLOCKS,
    VALUE_PEAK,
    VALUE_ALLOCS,
    VALUE_BYTES,
    VALUE_TEMPORARY
};

enum { LABELS_MAX = 16 };

struct label {
    const char *name, *value;
};

struct export_request {
    const struct format *format;
    char **targets; /* ends with NULL */
    struct selection selection;
    bool all_runs;
    int64_t seq; /* or SEQ_DEFAULT */
    enum export_value value;
    const char *by; /* one of the format's `groupings`, or "" */
    ARRAY(struct label) labels;
};

struct exporter {
    const struct export_request *request;
    FILE *stream;
    struct limits limits;
    size_t processes; /* added so far */
    void *state;      /* the format's, zeroed at first */
};

struct source {
    struct moment moment;
    /* It has ended while others of the export run, so what it held is no longer live. */
    bool gone;
};

struct format {
    const char *name;
    const char *groupings[8]; /* what --by may be */
    bool binary, takes_labels, takes_value;
    bool whole_run; /* so --at and --rules mean nothing to it */
    size_t state_size;
    void (*add)(struct exporter *exporter, struct source *source);
    /* Always called, even if nothing was added. Frees what the state holds. */
    void (*finish)(struct exporter *exporter);
};

/* NULL if there is none. */
const struct format *format_named(const char *name);

/* Sets `limits` for the caller to free, even on failure. Faults of the stream are left in it. */
bool export_write(FILE *stream, const struct export_request *request, struct limits *limits,
                  struct failure *failure);

/* Writing traces in other tools' formats. Processes are handed to a format one at a time and freed,
 * so a folder of thousands needs the memory of its largest. A new format is a file here and a line
 * in export.c. */
#pragma once

#include <string.h>

#include <stdio.h>

#include "report/answers/limits.h"
#include "report/query/query.h"
#include "report/query/roster.h"

enum { LABELS_MAX = 16 };

struct label {
    const char *name, *value;
};

struct export_request {
    const struct format *format;
    char **targets; /* ends with NULL */
    struct selection selection;
    const char *label; /* of the snapshot, in place of `seq`; or NULL */
    int64_t seq;       /* or SEQ_DEFAULT */
    enum counter value;
    const char *by; /* one of the format's `groupings`, or "" */
    ARRAY(struct label) labels;
};

struct exporter {
    const struct export_request *request;
    FILE *stream;
    struct limits limits;
    struct limits own; /* read them through exporter_own_limits */
    bool has_own;
    size_t processes; /* added so far */
    void *state;      /* the format's, zeroed at first */
};

struct format {
    const char *name;
    const char *groupings[8]; /* what --by may be */
    bool binary, takes_labels, takes_value;
    bool whole_run;   /* so --at and --rules mean nothing to it */
    bool has_peaks;   /* it has bytes at the peak, whatever `--value` says */
    unsigned figures; /* that it shows, for their limits: OF_ALL_HEAP and so on */
    size_t state_size;
    /* The moment is emptied if its process has ended while others of the export run. */
    void (*add)(struct exporter *exporter, struct moment *moment);
    /* Always called, even if nothing was added. Frees what the state holds. */
    void (*finish)(struct exporter *exporter);
};

/* Frees what it holds, but for its limits, which it gives. */
struct limits exporter_close(struct exporter *exporter);

/* The limits of the process that is being added. They are worked out once, and naming calls can
 * meet more, so a format asks only after its queries. */
const struct limits *exporter_own_limits(struct exporter *exporter, const struct moment *moment);

/* Unix time of a moment's snapshot, or of its process's start where that is not known. */
int64_t moment_unix_us(const struct moment *moment);

/* NULL if there is none. */
const struct format *format_named(const char *name);

/* Sets `limits` for the caller to free, even on failure. Faults of the stream are left in it. */
bool export_write(FILE *stream, const struct export_request *request, struct limits *limits,
                  struct failure *failure);

/* Whether a --by asks for entries or requests, and not for the heap. */
static inline bool is_table_of_time(const char *by) {
    return strcmp(by, "entry") == 0 || strcmp(by, "request") == 0;
}

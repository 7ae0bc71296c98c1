/* Scanning running processes for leaks, from outside. Each scan goes into its process's trace, with
 * a snapshot. The scan itself is tagger/scan/. */
#pragma once

#include "report/answers/subject.h"

struct scan_request {
    const char *label; /* for the snapshots, or NULL */
    int64_t pause_us;  /* the longest that a process may be expected to stand still */
};

#define SCAN_REQUEST_DEFAULT \
    { .pause_us = 1000000 }

struct scan_outcome {
    ARRAY(const char *) traces;   /* that have a new scan */
    ARRAY(const char *) refusals; /* why, for each running process that has none */
};

/* Scans those of the subject's processes that are running, and then opens the subject again. It
 * fails if there are some and none could be scanned. The outcome starts zeroed, and must be freed.
 */
bool scan_running(struct scan_outcome *outcome, struct subject *subject,
                  const struct selection *selection, const struct scan_request *request,
                  struct failure *failure);
void scan_outcome_free(struct scan_outcome *outcome);

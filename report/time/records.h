/* A trace's frame and request records. They stay JSON, as docs/format.md describes them, and are
 * parsed when asked for. Each function gives a new reference. */
#pragma once

#include "report/trace/trace.h"

/* What `heaptag read --json` prints: `records` (at most `most`, from number `since` on, oldest
 * first), `next`, `dropped` and `limits`. INT64_MAX is no bound. */
json_t *records_read(const struct trace *trace, int64_t since, int64_t most);

/* An array of the slowest records of a kind, "frame" or "request"; the slowest first. */
json_t *records_worst(const struct trace *trace, const char *kind);

/* Time, for people. The `format_` functions return names (base/names.h). */
#pragma once

#include "report/render/text.h"
#include "report/time/timing.h"

/* "1.3 ms" for 1,250. */
const char *format_milliseconds(int64_t us);
/* In the unit that suits: "40 ns", "12.5 us", "1.3 ms", "12.0 s". */
const char *format_duration(int64_t ns);

/* The costliest scopes and hostcalls; at most `top` of each. With `whole`, hostcalls get a table
 * even where the program has no scopes. */
void print_entries(const struct output *output, const struct timing *timing, size_t top,
                   bool whole);

/* The `perf:` lines, and one on hostcalls. */
void print_perf(const struct output *output, const struct timing *timing, int64_t peak_bytes);

/* A frame or request on one line. */
void print_record(const struct output *output, const json_t *record);

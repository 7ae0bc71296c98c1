/* What scans say, as text. */
#pragma once

#include "report/answers/leaks/leaks.h"
#include "report/answers/summary.h"
#include "report/text/output.h"

/* With tables of `top` rows; with 0, as many as suit a screen. */
void print_leaks(const struct output *output, const struct leaks *leaks, size_t top);

/* For a report: what the scans at exit found, or else after steady growth how
 * to make one. */
void print_leak_lead(const struct output *output, const struct summary *summary);

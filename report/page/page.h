/* The report as one HTML file that needs no network. Everything that came from a trace is in it as
 * JSON, which only ever becomes text. web/types.d.ts describes that data. */
#pragma once

#include <stdio.h>

#include "report/analysis/answer.h"

/* False, saying how to mend it, in a build that lacks the chart libraries. */
bool page_available(struct failure *failure);

/* The summary must have its threads. Adds to its limits. */
void page_write(FILE *stream, struct summary *summary);

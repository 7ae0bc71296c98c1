/* The report as one HTML file that needs no network. Everything that came from a trace is in it as
 * JSON, which only ever becomes text. web/types.d.ts describes that data. */
#pragma once

#include <stdio.h>

#include "report/answers/shares.h"

/* False, saying how to mend it, in a build that lacks the chart libraries. */
bool page_available(struct failure *failure);

void page_write(FILE *stream, struct summary *summary);

/* The part of its data that is the shares of the heap: `HeapData` in web/types.d.ts. */
void write_heap_data(FILE *stream, const struct shares *shares);

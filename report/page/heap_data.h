/* The shares of the heap as JSON: `HeapData` in web/types.d.ts. */
#pragma once

#include <stdio.h>

#include "report/analysis/answer.h"

void write_heap_data(FILE *stream, struct summary *summary);

/* Module loads in a trace, and the names that they go by. Nothing here allocates or locks. */
#pragma once

#include "tagger/ledger/view.h"
#include "tagger/trace/lines.h"

/* Adds `module_loads` to the open object, if there were any. */
void loads_write_rows(struct lines *lines, const struct ledger_view *view);

/* The part of `path` below `root`, or NULL if it lies elsewhere. Both must be canonical. */
const char *loads_name_below(const char *root, const char *path);

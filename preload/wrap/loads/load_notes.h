/* What is written down of a module load: its name, its size and the process's totals. No malloc;
 * errno is left alone. The ledger must be ready. */
#pragma once

#include "preload/time/scopes.h"
#include "tagger/format/loads.h"

#include <link.h>

/* The name and size of a module that stays loaded meanwhile. With HEAPTAG_MODULE_ROOT it takes the
 * cold stack. */
struct outcome load_describe(const struct link_map *module);

/* The same for a file that was not loaded. */
struct outcome load_describe_failure(const char *file);

/* Adds to the totals of the start-up, or of the time since. The first takes the cold stack. */
void load_add_totals(enum load_outcome outcome, const uint64_t figures[LOAD_FIGURES]);

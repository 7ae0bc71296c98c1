/* The kinds of entry, the sources of connections and the units of cost. The numbers are in ledgers,
 * so each list only grows at its end. */
#pragma once

#include "tagger/format/classes.h"

enum entry_kind {
    ENTRY_NONE,
    ENTRY_ENDPOINT,
    ENTRY_SPAN,
    ENTRY_TIMER,
    ENTRY_HOSTCALL,
    ENTRY_PHASE,
    ENTRY_CHECKPOINT,
    ENTRY_LABEL, /* only a name: a request's, a module's, or a checkpoint's scope */
    ENTRY_KINDS,
};

/* Where a request's database connection came from. */
enum connection_source { SOURCE_NONE, SOURCE_NEW, SOURCE_WORKER, SOURCE_REQUEST, SOURCE_COUNT };

enum cost_unit { COST_WALL, COST_CPU, COST_INSTRUCTIONS, COST_UNITS };

/* As traces spell them. The last ends with NULL. */
extern const char *const entry_kind_names[ENTRY_KINDS];
extern const char *const connection_source_names[SOURCE_COUNT];
extern const char *const cost_unit_names[COST_UNITS + 1];

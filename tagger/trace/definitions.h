/* The lines that say what a snapshot's ids mean: the header, rules, names, modules, calls and
 * nodes. No malloc; safe in a signal handler and on a damaged ledger. */
#pragma once

#include "tagger/ledger/view.h"
#include "tagger/trace/lines.h"

/* How many records of each section the trace has. Starts zeroed. */
struct definitions {
    uint32_t written[SECTION_COUNT];
};

/* The sections that a snapshot's `defined` counts, in its order. */
enum { DEFINED_COUNT = 6 };
static const unsigned defined_sections[DEFINED_COUNT] = {
    SECTION_TAGS, SECTION_MODULES, SECTION_TEXTS, SECTION_CALLS, SECTION_EXPORTS, SECTION_NODES};

void definitions_write_header(struct lines *lines, const struct ledger_view *view);

/* Writes what has been added to the ledger since the last call. */
void definitions_write(struct lines *lines, const struct ledger_view *view,
                       struct definitions *definitions);

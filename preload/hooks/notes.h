/* What became of each function that a rule named, and which rules matched. It is kept here as well
 * as in the ledger, so that a forked child can fill its own. No malloc. Except where it says so,
 * call on the cold stack. */
#pragma once

#include "tagger/patching/plan.h"

#define NO_NOTE UINT32_MAX

/* The number of notes so far. */
uint32_t notes_count(void);

/* A function's note, or NO_NOTE without room. If it is among the first `earlier`, as when a library
 * is loaded again, that one serves. */
uint32_t notes_add(const char *name, const char *module, uint64_t offset, uint32_t earlier);

void notes_refuse(uint32_t note, enum refusal refusal);
void notes_match_rule(int rule);

/* From any stack: notes that the function was called, and gives its name. */
const char *notes_fire(uint32_t note);

void notes_after_fork(void);

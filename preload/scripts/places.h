/* The ledger's call for an interpreted frame: its function, file and line. Names are copied into
 * the ledger at once, so they outlive the code and the process. Looking one up takes no lock; the
 * first sight of one takes the cold stack. No malloc. */
#pragma once

#include "preload/scripts/mixed_stacks.h"
#include "preload/unwind/steps.h"

/* CALL_OWN for a frame that stacks leave out, and 0 without room. */
uint32_t places_call(const struct followed *followed, const char *frame);

/* For a new interpreter or a new ledger, on the cold stack, while no thread is in places_call. */
void places_forget(void);

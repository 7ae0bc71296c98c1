/* A process that frees everything as it ends would make a leaking page look tidy. So the ledger
 * keeps what each name of requests held before that, or else a limit says that it is unknown. No
 * malloc. A writer must be the process's own, and between its snapshots. */
#pragma once

#include "tagger/time/accounts.h"
#include "tagger/trace/writer.h"

/* A teardown is about to begin. What the names hold now stands until another record ends. */
void teardown_keep_names(struct writer *writer, const struct time_accounts *accounts);

/* Records a limit for each name that has been emptied since the last request. It is done once, as
 * the names are kept or else at the end of the process. */
void teardown_look_back(struct writer *writer, const struct time_accounts *accounts);

/* The larger of `now_bytes` and what was kept for the name. Name 0 is what is in no request. Safe
 * on a damaged ledger. */
int64_t teardown_held(const struct ledger_view *view, uint16_t name, uint64_t now_bytes);

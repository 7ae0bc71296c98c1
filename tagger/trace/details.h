/* The keys that explain a frame or request: its split, its cause and its allocation sites. No
 * malloc; safe in a signal handler and on a damaged ledger. */
#pragma once

#include "tagger/ledger/view.h"
#include "tagger/trace/lines.h"

/* As traces spell them; NULL for PERIOD_STEADY. */
extern const char *const period_names[PERIODS];

/* Into a record's object. */
void details_write_keys(struct lines *lines, const struct ledger_view *view,
                        const struct timed_record *record, const struct record_detail *detail);

/* What a snapshot says of the functions that rules named. No malloc and no lock. */
#pragma once

#include "tagger/ledger/view.h"
#include "tagger/trace/lines.h"

/* The `hooks` key, if there are any. */
void hooks_write_rows(struct lines *lines, const struct ledger_view *view);

/* Gives `write` a limit for each reason that some were refused, and one for those never called. */
void hooks_write_limits(struct lines *lines, const struct ledger_view *view,
                        void (*write)(struct lines *lines, const struct limit_record *limit));

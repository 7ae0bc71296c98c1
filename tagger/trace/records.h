/* Frames and requests as lines of the trace. No malloc; safe in a signal handler and on a damaged
 * ledger. All but records_write_keys need 10 KiB of stack. */
#pragma once

#include "tagger/ledger/view.h"
#include "tagger/trace/lines.h"

/* The keys of a whole record but `kind` and `seq`, into an object that has been begun. `detail` may
 * be NULL. */
void records_write_keys(struct lines *lines, const struct ledger_view *view,
                        const struct timed_record *record, const struct record_detail *detail);

/* Writes the ring's records before number `end` that have not been streamed, and then the worst.
 * Gives the first number whose record is still being made, or `end`. */
uint64_t records_write_rest(struct lines *lines, const struct ledger_view *view, uint64_t end);

/* Writes the records that are ready, and notes in the ledger that they are in the trace. */
void records_stream(struct lines *lines, const struct ledger_view *view);

/* Nanoseconds as microseconds, rounded. */
void json_microseconds(struct lines *lines, const char *key, uint64_t ns);
/* The name of a class that a ledger gives. */
void json_class(struct lines *lines, unsigned class);

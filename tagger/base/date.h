/* Dates as text, where gmtime and strftime may not be used. No malloc; safe in a signal handler. */
#pragma once

#include "tagger/base/text.h"

/* Adds a time from 1970 on, in UTC: "2026-03-01T09:30:00Z", or "2026-03-01T09:30:00.250Z". */
void text_date(struct text *text, int64_t unix_us, bool with_milliseconds);

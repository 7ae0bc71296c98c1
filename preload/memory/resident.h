/* This process's resident set. Safe in a signal handler. Except at the start, call on the snapshot
 * stack. Figures are 0 where /proc can't be read. */
#pragma once

#include "tagger/memory/records.h"

/* Opening a file takes a low descriptor for a moment, which other threads could notice. So where
 * none can be kept open, it is done only for a snapshot that was asked for. */
enum asking { UNASKED, ASKED };

/* At the start, and again in a forked child. */
void resident_open(void);

int64_t resident_bytes(enum asking asking);
struct resident resident_survey(enum asking asking);

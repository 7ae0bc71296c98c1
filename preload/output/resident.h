/* This process's resident set and mappings, from /proc. An open file keeps /proc from being
 * unmounted, so each is closed after a reading, unless it couldn't be opened again: after chroot,
 * or where it would take a standard stream's number. Safe in a signal handler. Except at the
 * start, call on the snapshot stack. Figures are 0 where /proc can't be read. */
#pragma once

#include "tagger/format/memory.h"
#include "tagger/memory/areas.h"
#include "tagger/memory/recorder.h"

/* In a forked child: closes what another thread of the parent's was reading. */
void resident_after_fork(void);

void resident_before_chroot(void);
void resident_after_chroot(void);

/* heaptag's part leaves out the library's static data. */
struct point_rss resident_now(void);

int64_t resident_bytes_now(void);

struct resident resident_survey(void);

/* False if they could not all be listed. */
bool resident_each_area(area_visitor *visit, void *context);

/* What this process tells a scan for leaks; tagger/format/scan.h describes it. */
#pragma once

#include "tagger/cpu/cpu.h"
#include "tagger/format/scan.h"

extern INTERNAL struct scan_anchor anchor;

/* Makes roots of memory that no scan would otherwise read. Takes no lock. */
void anchor_keep(const void *start, size_t size);

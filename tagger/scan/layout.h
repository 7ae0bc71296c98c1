/* A scan reads a process's anchor and block map as they lie in its memory, so the library and the
 * command must agree on them. Raise the first number when the meaning of either changes. */
#pragma once

#include "tagger/format/scan.h"
#include "tagger/heap/heap.h"

#define SCAN_LAYOUT (UINT64_C(1) << 56 | sizeof(struct scan_anchor) << 32 | sizeof(struct heap))

/* In sampled mode, which blocks' frees heaptag must see. No lock, no malloc. */
#pragma once

#include "tagger/base/atomic.h"
#include "tagger/cpu/cpu.h"

enum { MARKS = 1 << 16 };

/* For each group of addresses, how many blocks there may be counted. A full mark stays full. */
extern INTERNAL _Atomic uint8_t sampled_marks[MARKS];

ALWAYS_INLINE _Atomic uint8_t *sampled_mark_of(const void *block) {
    return &sampled_marks[((uintptr_t)block >> 4) % MARKS];
}

/* By 1 for a block whose free must be seen, and by -1 when it has been. */
void sampled_change_mark(const void *block, int change);

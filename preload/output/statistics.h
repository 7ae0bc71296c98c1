/* The allocator's own figures. */
#pragma once

#include "tagger/trace/summary.h"

/* Fills them in, for glibc 2.33 or later and jemalloc. That takes the allocator's locks, which
 * another thread could hold for ever: a collector may have stopped it, and be waiting for this one.
 * So it does nothing while there is another thread. This thread must not have been interrupted
 * inside the allocator, and must hold none of heaptag's locks. */
void statistics_read(struct occasion *occasion);

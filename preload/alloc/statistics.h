/* The allocator's own figures. */
#pragma once

#include "tagger/trace/summary.h"

/* Fills them in, for glibc and jemalloc. It takes the allocator's locks: this thread must not have
 * been interrupted inside the allocator, and must hold none of ours. */
void statistics_read(struct occasion *occasion);

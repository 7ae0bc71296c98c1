/* Atomic changes to words that only this process's threads write. While it has just one thread,
 * they do without the processor's lock, which waits for every store that has missed the cache. */
#pragma once

#include "tagger/base/atomic.h"
#include "tagger/base/os.h"

/* Adds one, and gives the value before. */
ALWAYS_INLINE uint64_t contended_count(_Atomic uint64_t *word) {
    return LIKELY(os_single_threaded()) ? cpu_count_alone(word) : atomic_fetch_add(word, 1);
}

ALWAYS_INLINE bool contended_replace(_Atomic uint64_t *word, uint64_t expected, uint64_t by) {
    return LIKELY(os_single_threaded()) ? cpu_replace_alone(word, expected, by)
                                        : atomic_compare_exchange_strong(word, &expected, by);
}

/* Sums that saturate, and the buckets of a histogram. */
#pragma once

#include "tagger/base/atomic.h"
#include "tagger/format/time.h"

ALWAYS_INLINE uint64_t saturating_sum(uint64_t left, uint64_t right) {
    uint64_t sum;
    return __builtin_add_overflow(left, right, &sum) ? UINT64_MAX : sum;
}

/* For a counter with one writer. */
ALWAYS_INLINE void counter_saturate(_Atomic uint64_t *counter, uint64_t by) {
    if (UNLIKELY(counter_add(counter, by))) STORE_RELAXED(*counter, UINT64_MAX);
}

/* 0 if a clock has stepped back. */
ALWAYS_INLINE uint64_t elapsed(uint64_t from, uint64_t to) {
    return to > from ? to - from : 0;
}

ALWAYS_INLINE uint64_t larger(uint64_t left, uint64_t right) {
    return left > right ? left : right;
}

ALWAYS_INLINE uint64_t smaller(uint64_t left, uint64_t right) {
    return left < right ? left : right;
}

ALWAYS_INLINE int64_t at_least(int64_t figure, int64_t floor) {
    return figure > floor ? figure : floor;
}

/* As a trace's integers can hold it. */
ALWAYS_INLINE int64_t clamped(uint64_t value) {
    return (int64_t)smaller(value, INT64_MAX);
}

/* Values under 64 have a bucket each, and each later power of two has 32. So a bucket's middle is
 * within 1.6% of all that it holds. The last bucket takes everything from 2^44 on. */
enum { BUCKETS = CELL_OCTAVES * OCTAVE_BUCKETS };

/* CELL_OCTAVES or more for the values past the last bucket's own. */
ALWAYS_INLINE uint64_t octave_of(uint64_t value) {
    return cpu_highest_bit(value | (OCTAVE_BUCKETS - 1)) - 4;
}

ALWAYS_INLINE uint64_t bucket_in_octave(uint64_t value) {
    return (value >> (cpu_highest_bit(value | OCTAVE_BUCKETS) - 5)) % OCTAVE_BUCKETS;
}

ALWAYS_INLINE unsigned bucket_of(uint64_t value) {
    return (unsigned)smaller(octave_of(value) * OCTAVE_BUCKETS + bucket_in_octave(value),
                             BUCKETS - 1);
}

ALWAYS_INLINE uint64_t bucket_middle(unsigned bucket) {
    unsigned shift = bucket < OCTAVE_BUCKETS ? 0 : bucket / OCTAVE_BUCKETS - 1;
    return ((uint64_t)(bucket - shift * OCTAVE_BUCKETS) << shift) + (UINT64_C(1) << shift) / 2;
}

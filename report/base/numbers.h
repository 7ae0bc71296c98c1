/* Arithmetic on figures from a file, which may hold any number. Nothing here overflows. */
#pragma once

#include <stdint.h>

static inline uint64_t magnitude(int64_t value) {
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* `sign` is 1 to add and -1 to subtract. */
static inline int64_t wrapping_add(int64_t a, int64_t b, int sign) {
    return (int64_t)((uint64_t)a + (uint64_t)sign * (uint64_t)b);
}

/* Neither may be negative. */
static inline int64_t saturating_add(int64_t a, int64_t b) {
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

/* Neither may be negative. A half rounds up. */
static inline int64_t rounded_quotient(int64_t amount, int64_t divisor) {
    return amount / divisor + (amount % divisor >= divisor - divisor / 2);
}

/* From 0 to a bound that is far above any true figure, and low enough to add and scale. */
static inline int64_t sane_figure(int64_t figure) {
    const int64_t most = INT64_C(1) << 52;
    return figure < 0 ? 0 : figure > most ? most : figure;
}

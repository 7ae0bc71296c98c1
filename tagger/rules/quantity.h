/* Sizes, times and counts as people type them: "64MB", "64 MiB", "1.5g", "16.7 ms", "10k", "5%".
 * No malloc, no locale and no floating point, so the preload can use it too. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum unit { UNIT_BYTES, UNIT_COUNT, UNIT_NS, UNIT_INSTRUCTIONS };

/* numerator / divisor of `unit`; kept apart, so that 16.7ms is exactly 16,700,000 ns. */
struct quantity {
    unsigned __int128 numerator;
    uint64_t divisor;
    enum unit unit;
    bool percent;
};

enum quantity_fault { QUANTITY_GOOD, QUANTITY_WRONG, QUANTITY_AMBIGUOUS, QUANTITY_TOO_LARGE };

/* Where a time is expected, instructions will do. A good one is less than 2^62. */
enum quantity_fault quantity_parse(struct quantity *quantity, const char *text, enum unit expected);

/* The whole part of a quantity of just this unit, or -1. */
int64_t quantity_whole(const char *text, enum unit unit);

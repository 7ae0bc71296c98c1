/* Sizes, times and counts as people type them: "64MB", "64 MiB", "1.5g", "16.7 ms", "10k", "+5%".
 */
#pragma once

#include <stdbool.h>

enum unit { UNIT_BYTES, UNIT_COUNT, UNIT_NS, UNIT_INSTRUCTIONS };

struct amount {
    long double value; /* holds any 64-bit count exactly */
    enum unit unit;
    bool relative; /* it is a change from a baseline */
    bool percent;  /* and so relative */
};

/* NULL, or else what is wrong with the text. Where UNIT_NS is expected, instructions do too. */
const char *amount_parse(struct amount *amount, const char *text, enum unit expected);

/* A name (base/names.h): rounded as reports are, or with `exact`, to the byte or nanosecond. */
const char *amount_text(long double value, enum unit unit, bool exact);

/* The figure of a budget: a quantity, or a change from a baseline such as "+5%". */
#pragma once

#include "tagger/rules/quantity.h"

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

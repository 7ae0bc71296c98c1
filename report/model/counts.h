/* The counters that every row has, by name or by number. They are signed, so that they can hold a
 * change, and sums wrap, since a file may hold any number. */
#pragma once

#include "report/base/format.h"
#include "tagger/format/counters.h"

#define COUNTER_MEMBER(name, key, ...) int64_t key;

struct counts {
    union {
        struct {
            COUNTERS(COUNTER_MEMBER)
        };
        int64_t of[COUNTER_COUNT];
    };
};

/* `sign` is 1 to add and -1 to subtract. */
static inline void counts_add(struct counts *sum, const struct counts *more, int sign) {
    for (enum counter id = 0; id < COUNTER_COUNT; id++)
        sum->of[id] = wrapping_add(sum->of[id], more->of[id], sign);
}

static inline bool counts_are_zero(const struct counts *counts) {
    for (enum counter id = 0; id < COUNTER_COUNT; id++)
        if (counts->of[id]) return false;
    return true;
}

/* The counters that every row has, by name or by number. They are signed, so that they can hold a
 * change, and sums wrap, since a file may hold any number. */
#pragma once

#include "report/base/format.h"
#include "tagger/format/counters.h"

#define COUNTER_MEMBER(name, key, ...) int64_t key;

/* No trace has this counter. In a total over processes, it is what those that have ended held at
 * their ends. */
#define COUNTER_LEFT_BYTES COUNTER_COUNT

struct counts {
    union {
        struct {
            COUNTERS(COUNTER_MEMBER)
            int64_t left_bytes;
        };
        int64_t of[COUNTER_LEFT_BYTES + 1];
    };
};

/* `sign` is 1 to add and -1 to subtract. */
static inline void counts_add(struct counts *sum, const struct counts *more, int sign) {
    for (enum counter id = 0; id <= COUNTER_LEFT_BYTES; id++)
        sum->of[id] = wrapping_add(sum->of[id], more->of[id], sign);
}

static inline bool counts_are_zero(const struct counts *counts) {
    for (enum counter id = 0; id <= COUNTER_LEFT_BYTES; id++)
        if (counts->of[id]) return false;
    return true;
}

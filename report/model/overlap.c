#include "report/model/overlap.h"

#include "report/base/numbers.h"

enum { STEPS_MAX = 64 };

/* A step that is no higher than this one says nothing more. */
static void push(struct overlap *overlap, struct overlap_step step) {
    while (overlap->steps.count &&
           overlap->steps.rows[overlap->steps.count - 1].bytes <= step.bytes)
        overlap->steps.count--;
    *array_add(&overlap->steps) = step;
}

/* The two steps that differ least become one, of the greater height. */
static void coarsen(struct overlap *overlap) {
    struct overlap_step *steps = overlap->steps.rows, *end = steps + overlap->steps.count;
    struct overlap_step *least = steps;
    for (struct overlap_step *at = steps; at + 1 < end; at++)
        if (at->bytes - at[1].bytes < least->bytes - least[1].bytes) least = at;
    least[1].bytes = least->bytes;
    for (; least + 1 < end; least++) *least = least[1];
    overlap->steps.count--;
}

void overlap_add(struct overlap *overlap, int64_t start_us, int64_t end_us, int64_t peak_bytes) {
    if (end_us <= start_us) end_us = start_us + 1;
    struct overlap sum = {0};
    const struct overlap_step *at = overlap->steps.rows;
    size_t left = overlap->steps.count;
    for (; left && at->until_us < end_us; at++, left--) {
        int64_t more = at->until_us > start_us ? peak_bytes : 0;
        push(&sum, (struct overlap_step){at->until_us, saturating_add(at->bytes, more)});
    }
    push(&sum, (struct overlap_step){end_us, saturating_add(left ? at->bytes : 0, peak_bytes)});
    for (; left; at++, left--) push(&sum, *at);
    while (sum.steps.count > STEPS_MAX) coarsen(&sum);
    free(overlap->steps.rows);
    *overlap = sum;
}

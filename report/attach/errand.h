/* Having a thread of the target run one of the library's errands (tagger/format/errand.h). */
#pragma once

#include "report/attach/target.h"

struct errand_plan {
    enum errand errand;
    /* For the first attach: the library as the process sees it, and the offset of its entry point.
     */
    const char *library;
    uint64_t entry;
    const char *settings;
    size_t settings_size;
};

/* Waits some seconds for a safe moment. The longest that a thread was held raises `pause_us`. */
bool errand_run(struct target *target, const struct errand_plan *plan, enum errand_outcome *outcome,
                int64_t *pause_us, struct failure *failure);

/* threads.c. Makes the edits, with the other threads stopped and none of them inside one. */
bool threads_edit_code(struct target *target, const struct tracee *borrowed,
                       const struct code_edit *edits, size_t count);

/* Whether another thread waits in a handler with the allocator's lock, as when a collector has
 * stopped the world. The borrowed thread might be the one to start it again. */
bool threads_hold_allocator(struct target *target, const struct tracee *borrowed);

/* After ERRAND_DETACH: sees each thread outside the library, and resets its variables there. */
bool threads_see_out(struct target *target, struct failure *failure);

int64_t monotonic_us(void);

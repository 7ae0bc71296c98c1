/* How to get a still picture of a process, decided before it is stopped.
 *
 * A small process has its pages saved while it stands still. A larger one makes a frozen copy of
 * itself, as fork does, which takes a fiftieth of the time; unless that could harm it or show. */
#pragma once

#include "report/process/process.h"
#include "tagger/scan/picture.h"

struct plan {
    bool by_copy;
    const char *no_copy_because; /* for a process that is large enough for one; or NULL */
    uint64_t private_bytes;      /* in use */
    bool saves_shared;           /* there is little enough shared memory to save it in the pause */
    ARRAY(struct extent_record) uninherited; /* mappings that a copy would lack */
};

void plan_make(struct plan *plan, pid_t pid);
void plan_free(struct plan *plan);

/* Whether the plan keeps within the pause, and there is memory for it. */
bool plan_is_safe(const struct plan *plan, pid_t pid, const struct ledger_view *view,
                  int64_t pause_us, struct failure *failure);

/* Gets the memory for the saved pages ready, which would take longer than saving them. */
void plan_prepare(const struct plan *plan, struct picture *picture);

/* While the process stands still: saves the pages that the plan says to. False without memory. */
bool plan_save(const struct plan *plan, struct picture *picture);

/* Growth over the processes of a run. Each is judged by its own time and work, and the verdicts are
 * then merged, so a leak in one worker is not lost among the rest, nor one that recycling hides.
 * Growth in a process that ended before the last third counts only if another process had it too.
 * A sum that is zeroed is empty. */
#pragma once

#include "report/answers/growth/growth.h"

struct growth_sum {
    ARRAY(struct process_growth) processes;
};

struct process_growth {
    struct growth growth;
    int64_t pid, ppid, start_unix_us;
    bool ended;
};

/* Takes the growth over. */
void growth_sum_add(struct growth_sum *sum, struct process_growth process);
/* Frees the sum, which must not be empty. Times count from the start of the earliest process. */
struct growth growth_sum_close(struct growth_sum *sum);

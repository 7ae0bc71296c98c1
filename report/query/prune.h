/* Holding a folder to a size, by folding its ended processes into totals (model/totals.h).
 *
 * The rename of a totals file is the one step that counts. Before it, readers see the processes.
 * After it they see the totals, whose header lists the files that are about to be removed. */
#pragma once

#include <stdint.h>

#include "report/base/failure.h"

struct pruning {
    const char *folder;
    int64_t keep_bytes;
    const char *run;   /* is treated as running; or NULL */
    int64_t spare_pid; /* is left alone; or 0 */
    /* What came of it: */
    size_t folded;
    int64_t bytes_before, bytes;
};

bool prune(struct pruning *pruning, struct failure *failure);

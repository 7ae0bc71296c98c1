/* The times at which the heap of several processes can be shown. */
#pragma once

#include "report/answers/shares.h"

struct scenes {
    struct scene *rows;
    size_t count, capacity;
};

/* Sets the shares' steps and which is described, and gives the scene of each, for the caller to
 * free. */
struct scenes steps_of_many(struct shares *shares, const struct summary *summary);

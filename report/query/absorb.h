/* Adding an ended process, or earlier totals, to the totals of its program. */
#pragma once

#include "report/model/totals.h"
#include "report/query/profile.h"

/* False, with nothing added, if its scopes cost in another unit than those of the totals. */
bool totals_absorb(struct totals *totals, struct profile *profile);

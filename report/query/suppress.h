/* `suppress` rules: those that a process ran with, and those of --rules. One applies to a stack
 * that has a matching function anywhere in it, inlined or not. */
#pragma once

#include "report/query/profile.h"

struct suppressor *suppressor_open(struct profile *profile);
void suppressor_close(struct suppressor *suppressor);

/* The node need not be one of the profile's. */
bool is_suppressed(struct suppressor *suppressor, uint32_t node);

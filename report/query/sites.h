/* A stack's site: the place in the program that asked for the memory. It is the innermost place
 * that is not in the runtime, a wrapper or a language's standard library. docs/usage.md has the
 * details. */
#pragma once

#include "report/query/profile.h"

struct sites *sites_open(struct profile *profile);
void sites_close(struct sites *sites);

/* Never NULL. It is a place_kept, so it outlasts the profile. */
const struct place *site_of(struct sites *sites, uint32_t node);

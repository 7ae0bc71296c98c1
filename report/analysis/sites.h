/* A stack's site: the place in the program that asked for the memory. It is the innermost place
 * that is not in the runtime, a wrapper or a language's standard library. docs/usage.md has the
 * details. */
#pragma once

#include "report/analysis/profile.h"

struct sites *sites_open(struct profile *profile);
void sites_close(struct sites *sites);

/* Never NULL. Lasts as long as the profile. */
const struct place *site_of(struct sites *sites, uint32_t node);

/* The same for two places of one profile that are one site. */
uint64_t site_key(const struct place *site);

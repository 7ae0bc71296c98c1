/* Sampling allocations by bytes, so that counts can be scaled back up without bias.
 *
 * Sample points fall on the allocated bytes as a Poisson process. A block that holds one is then
 * kept with just the chance that makes its overall chance one in a whole number, its weight, which
 * depends on its size alone. So a free needs only the size to take back exactly what was added.
 * A block as large as the mean gap is always kept, with weight 1.
 *
 * All in integers, since floating point would raise the program's exception flags. No lock, no
 * malloc; a sampler belongs to one thread. */
#pragma once

#include "tagger/format/ledger.h"

#include <stddef.h>
#include <stdint.h>

struct sampler {
    uint64_t random;
    uint64_t beyond; /* bytes to the next point, after those that the caller is counting down */
};

int64_t sample_weight(uint32_t mean, size_t size);

/* Each gives in `until`, which is never above the mean, the bytes to count down. A block smaller
 * than that is no sample: the caller may just take its size, plus one, from `until`. */
void sampler_open(struct sampler *sampler, uint32_t mean, uint64_t seed, size_t *until);

/* The block's weight, or 0 if it is no sample. */
int64_t sampler_offer(struct sampler *sampler, uint32_t mean, size_t size, size_t *until);

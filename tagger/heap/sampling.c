#include "tagger/heap/sampling.h"

#include "tagger/base/tree.h"

enum { FRACTION_BITS = 32 };
#define ONE (UINT64_C(1) << FRACTION_BITS)

static uint32_t next_random(struct sampler *sampler) {
    uint64_t bits = sampler->random += hash_word(1);
    bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
    bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return (uint32_t)(bits >> 32);
}

/* Von Neumann's method: a uniform number heads a falling run of odd length with chance e^-x, and
 * each refusal adds a whole unit. */
static uint64_t exponential(struct sampler *sampler, uint32_t mean) {
    for (uint64_t whole = 0;; whole++) {
        uint32_t first = next_random(sampler);
        bool odd = true;
        for (uint32_t last = first, next; (next = next_random(sampler)) < last; last = next)
            odd = !odd;
        if (odd) return whole * mean + ((uint64_t)first * mean >> FRACTION_BITS);
    }
}

/* One over the chance, 1 - e^-x, that a block holds a point. It counts a byte more than its size,
 * so that an empty one has a chance too. The series is good to a millionth for x up to 1. */
static uint64_t odds(uint32_t mean, size_t size) {
    uint64_t x = ((size + 1) << FRACTION_BITS) / mean - 1;
    uint64_t squared = x * x >> FRACTION_BITS;
    uint64_t cubed = squared * x >> FRACTION_BITS;
    return ((uint64_t)mean << FRACTION_BITS) / (size + 1) + ONE / 2 + x / 12 - cubed / 720 +
           (cubed * squared >> FRACTION_BITS) / 30240;
}

int64_t sample_weight(uint32_t mean, size_t size) {
    return size >= mean ? 1 : (int64_t)((odds(mean, size) + ONE - 1) >> FRACTION_BITS);
}

static void count_down_from(struct sampler *sampler, uint32_t mean, uint64_t gap, size_t *until) {
    *until = gap < mean ? gap : mean;
    sampler->beyond = gap - *until;
}

void sampler_open(struct sampler *sampler, uint32_t mean, uint64_t seed, size_t *until) {
    sampler->random = seed;
    count_down_from(sampler, mean, exponential(sampler, mean), until);
}

int64_t sampler_offer(struct sampler *sampler, uint32_t mean, size_t size, size_t *until) {
    if (size >= mean) return 1;
    uint64_t gap = *until + sampler->beyond;
    if (size < gap) {
        count_down_from(sampler, mean, gap - size - 1, until);
        return 0;
    }
    count_down_from(sampler, mean, exponential(sampler, mean), until);
    int64_t weight = sample_weight(mean, size);
    return next_random(sampler) * (uint64_t)weight < odds(mean, size) ? weight : 0;
}

/* Short names for the atomic accesses that the tagger uses. RELAXED orders nothing; each ACQUIRE
 * pairs with the RELEASE of the same variable, which publishes what was written before it. */
#pragma once

#include <stdatomic.h>

#define LOAD_RELAXED(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define LOAD_ACQUIRE(variable) atomic_load_explicit(&(variable), memory_order_acquire)
#define STORE_RELAXED(variable, to) atomic_store_explicit(&(variable), to, memory_order_relaxed)
#define STORE_RELEASE(variable, to) atomic_store_explicit(&(variable), to, memory_order_release)
/* For a counter with one writer and other readers. */
#define BUMP(variable, by) STORE_RELAXED(variable, LOAD_RELAXED(variable) + (by))

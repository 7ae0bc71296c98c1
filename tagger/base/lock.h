/* A lock for cold paths. Signals are blocked while a thread holds any, so no handler can meet one
 * held by its own thread. A confined process can't block them: there a handler asks lock_any_held()
 * first. A forked child must zero every lock that it will use.
 *
 * Order: the spare account's, the snapshot stack's, the cold stack's, the sweep's, the heap's, the
 * range map's, the ledger's, a region's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct lock {
    _Atomic uint32_t state;
};

void lock_take(struct lock *lock);

/* For locks that a forked child can't find in order to zero them: one that was taken in another era
 * counts as free. */
void lock_take_in(struct lock *lock, uint32_t era);

void lock_release(struct lock *lock);
bool lock_any_held(void);

/* All that is known of each call address: its id in the ledger, and how to step out of its frame.
 * Looking one up takes no lock; the first sight of one takes the cold stack. No malloc. */
#pragma once

#include "preload/unwind/decode.h"
#include "tagger/base/tree.h"

#include <stddef.h>

/* Besides the ledger's ids: a call inside heaptag, which stacks leave out; and one for which the
 * ledger had no room. */
#define CALL_OWN UINT32_MAX
#define CALL_UNRECORDED (UINT32_MAX - 1)

struct step {
    _Atomic uintptr_t address;
    _Atomic uint32_t call; /* released last; 0 while the rest is not to be trusted */
    struct frame_rule rule;
};

struct step_table {
    unsigned shift;
    size_t mask;
    size_t used;
    struct step rows[];
};

extern INTERNAL struct step_table *_Atomic step_table;

/* At the start, and again in a forked child. False without memory. */
bool steps_open(void);

const struct step *steps_learn(uintptr_t address);

/* The row that has the address, or the empty one where it belongs. */
ALWAYS_INLINE struct step *steps_row(struct step_table *table, uintptr_t address) {
    for (size_t i = hash_word(address) >> table->shift;; i = (i + 1) & table->mask) {
        uintptr_t found = LOAD_RELAXED(table->rows[i].address);
        if (LIKELY(found == address) || !found) return &table->rows[i];
    }
}

/* For an address, other than 0, inside a call instruction. NULL if it is yet to be learnt. */
ALWAYS_INLINE const struct step *steps_known(uintptr_t address) {
    const struct step *step = steps_row(LOAD_ACQUIRE(step_table), address);
    bool known = LOAD_ACQUIRE(step->call) && LOAD_RELAXED(step->address) == address;
    return LIKELY(known) ? step : NULL;
}

ALWAYS_INLINE const struct step *steps_find(uintptr_t address) {
    const struct step *step = steps_known(address);
    return LIKELY(step) ? step : steps_learn(address);
}

/* On the cold stack, for code that has been unloaded. */
void steps_forget(uintptr_t start, uintptr_t end);

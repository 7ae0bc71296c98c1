/* Which connection each of a client's statements belongs to. Both are addresses that are never
 * followed. No lock and no malloc. Threads may share the table, if only one uses a statement at a
 * time. Where it is crowded a statement is not kept, and has no owner. */
#pragma once

#include <stdint.h>

enum { OWNERS_MAX = 1 << 15 };

/* Starts zeroed. Only the pages that are used take memory. */
struct owners {
    struct owned {
        _Atomic uintptr_t statement, connection;
    } slots[OWNERS_MAX];
};

void owners_set(struct owners *owners, uintptr_t statement, uintptr_t connection);
/* 0 if it is not known. */
uintptr_t owners_get(struct owners *owners, uintptr_t statement);
void owners_forget(struct owners *owners, uintptr_t statement);

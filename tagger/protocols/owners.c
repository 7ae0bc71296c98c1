#include "tagger/protocols/owners.h"

#include "tagger/base/tree.h"

#include <stddef.h>

/* A statement may be in any slot of its bucket, so a slot that is emptied needs no marker. */
enum { BUCKET_SLOTS = 32 };

static struct owned *bucket_of(struct owners *owners, uintptr_t statement) {
    return &owners
                ->slots[(hash_word(statement) >> 40) % (OWNERS_MAX / BUCKET_SLOTS) * BUCKET_SLOTS];
}

static struct owned *find(struct owners *owners, uintptr_t statement) {
    struct owned *bucket = bucket_of(owners, statement);
    for (unsigned i = 0; statement && i < BUCKET_SLOTS; i++)
        if (LOAD_RELAXED(bucket[i].statement) == statement) return &bucket[i];
    return NULL;
}

void owners_set(struct owners *owners, uintptr_t statement, uintptr_t connection) {
    struct owned *bucket = bucket_of(owners, statement);
    struct owned *slot = find(owners, statement);
    for (unsigned i = 0; statement && !slot && i < BUCKET_SLOTS; i++) {
        uintptr_t empty = 0;
        if (atomic_compare_exchange_strong(&bucket[i].statement, &empty, statement))
            slot = &bucket[i];
    }
    if (slot) STORE_RELAXED(slot->connection, connection);
}

uintptr_t owners_get(struct owners *owners, uintptr_t statement) {
    struct owned *slot = find(owners, statement);
    return slot ? LOAD_RELAXED(slot->connection) : 0;
}

void owners_forget(struct owners *owners, uintptr_t statement) {
    struct owned *slot = find(owners, statement);
    if (slot) STORE_RELEASE(slot->statement, 0); /* pairs with the claim in owners_set */
}

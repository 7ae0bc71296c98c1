/* The names of entries. They are kept in private memory, so that an id holds in a forked child, and
 * copied to a ledger when it first refers to them. No malloc; a known entry takes no lock. */
#pragma once

#include "tagger/base/tree.h"
#include "tagger/format/kinds.h"
#include "tagger/ledger/ledger.h"

struct known_entry {
    uint64_t hash;
    tree_link branches[2];
    struct entry_record record;
};

struct entries {
    struct region memory;
    tree_link root;
    _Atomic uint32_t last;
};

#define ENTRIES_EMPTY \
    { .memory.capacity = ENTRIES_MAX * sizeof(struct known_entry) }

/* 0 without memory. When the table is full, the "(overflow)" of that kind and class. */
uint16_t entries_intern(struct entries *entries, enum entry_kind kind, const char *name,
                        enum hostcall_class class, uint16_t scope);

/* The label of this name if there is one, else 0. */
uint16_t entries_known_label(struct entries *entries, const char *name);

ALWAYS_INLINE const struct entry_record *entries_at(const struct entries *entries, uint16_t id) {
    return &((const struct known_entry *)entries->memory.start)[id].record;
}

/* Makes sure that the ledger has it. False without room. */
bool entries_publish(const struct entries *entries, struct ledger *ledger, uint16_t id);

/* An entry of an untrusted ledger; one with no kind or name if it has none of that id. */
const struct entry_record *view_entry(const struct ledger_view *view, uint32_t id);

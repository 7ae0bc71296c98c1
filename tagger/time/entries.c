#include "tagger/time/entries.h"

#include "tagger/base/text.h"

/* The ids after this are kept for the overflow entries. */
enum { LAST_ORDINARY = ENTRIES_MAX - 64 };

struct wanted {
    struct entries *entries;
    enum entry_kind kind;
    enum hostcall_class class;
    uint16_t scope;
    const char *name;
    uint32_t last_allowed;
};

static struct known_entry *known(void *context, uint32_t id) {
    return (struct known_entry *)((struct wanted *)context)->entries->memory.start + id;
}

static uint64_t hash_of(void *context, uint32_t id) {
    return known(context, id)->hash;
}

static tree_link *branches_of(void *context, uint32_t id) {
    return known(context, id)->branches;
}

static uint32_t make(void *context, uint64_t hash) {
    const struct wanted *wanted = context;
    struct entries *entries = wanted->entries;
    uint32_t last = LOAD_RELAXED(entries->last);
    do {
        if (last >= wanted->last_allowed ||
            !region_reach(&entries->memory, (last + 2) * sizeof(struct known_entry)))
            return 0;
    } while (!atomic_compare_exchange_weak(&entries->last, &last, last + 1));
    struct known_entry *entry = known(context, last + 1);
    entry->hash = hash;
    entry->record.class = (uint8_t)wanted->class;
    entry->record.scope = wanted->scope;
    text_copy(entry->record.name, sizeof entry->record.name, wanted->name);
    STORE_RELAXED(entry->record.kind, (uint8_t)wanted->kind);
    return last + 1;
}

/* Entries are told apart by 64 bits of hash: a full table has a clash once in 10^11 runs. */
static uint16_t intern(struct wanted *wanted) {
    uint64_t hash = hash_word((uint64_t)wanted->scope << 16 | wanted->class << 8 | wanted->kind);
    for (size_t i = 0; i < NAME_MAX_BYTES && wanted->name[i]; i++)
        hash = hash_word(hash ^ hash >> 29 ^ (uint8_t)wanted->name[i]);
    return (uint16_t)tree_intern(&wanted->entries->root, hash,
                                 (struct tree_records){hash_of, branches_of, make}, wanted);
}

uint16_t entries_intern(struct entries *entries, enum entry_kind kind, const char *name,
                        enum hostcall_class class, uint16_t scope) {
    if (kind != ENTRY_HOSTCALL)
        class = CLASS_NONE;
    else if (class == CLASS_NONE)
        class = CLASS_OTHER;
    uint16_t id = intern(&(struct wanted){entries, kind, class, scope, name, LAST_ORDINARY});
    if (id) return id;
    return intern(&(struct wanted){entries, kind, class, 0, "(overflow)", ENTRIES_MAX - 1});
}

uint16_t entries_known_label(struct entries *entries, const char *name) {
    return intern(&(struct wanted){entries, ENTRY_LABEL, CLASS_NONE, 0, name, .last_allowed = 0});
}

static bool copy_to_ledger(const struct entries *entries, struct ledger *ledger, uint16_t id) {
    if (!id || LOAD_ACQUIRE(view_entry(&ledger->view, id)->kind)) return true;
    if (!ledger_reach(ledger, SECTION_ENTRIES, (size_t)id + 1)) return false;
    const struct entry_record *from = entries_at(entries, id);
    struct entry_record *to = &ledger->view.entries[id];
    lock_take(&ledger->lock);
    if (!LOAD_RELAXED(to->kind)) {
        to->class = from->class;
        to->scope = from->scope;
        memcpy(to->name, from->name, sizeof to->name);
        STORE_RELEASE(to->kind, LOAD_RELAXED(from->kind));
    }
    uint32_t count = view_count(&ledger->view, SECTION_ENTRIES);
    if (count <= id) ledger_commit(ledger, SECTION_ENTRIES, id + 1U - count);
    lock_release(&ledger->lock);
    if (id > LAST_ORDINARY)
        ledger_limit(
            ledger, LIMIT_ENTRIES_FULL, NULL,
            "there is room for 16,320 names of scopes; later ones are timed as (overflow)");
    return true;
}

bool entries_publish(const struct entries *entries, struct ledger *ledger, uint16_t id) {
    return !id || (copy_to_ledger(entries, ledger, entries_at(entries, id)->scope) &&
                   copy_to_ledger(entries, ledger, id));
}

const struct entry_record *view_entry(const struct ledger_view *view, uint32_t id) {
    static const struct entry_record none;
    if (id >= view_count(view, SECTION_ENTRIES)) return &none;
    uint8_t kind = LOAD_ACQUIRE(view->entries[id].kind);
    return kind && kind < ENTRY_KINDS ? &view->entries[id] : &none;
}

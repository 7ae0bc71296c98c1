#include "preload/protocols/boundaries/labels.h"

#include "preload/time/timed_thread.h"
#include "tagger/time/names.h"

enum { REMEMBERED_BITS = 9 };

/* Labels of drafts that came lately, each under the rest of its draft's digest. */
static _Atomic uint64_t remembered[1 << REMEMBERED_BITS];

/* 0 if there is no room for it. */
__attribute__((noinline)) static entry_id find_label(const struct name_draft *draft) {
    static _Atomic unsigned made;
    char name[REQUEST_NAME_BYTES];
    request_name_of(draft, name);
    entry_id label = entries_known_label(&timed_process.entries, name);
    if (label || LOAD_RELAXED(made) >= REQUEST_NAMES_MAX) return label;
    atomic_fetch_add(&made, 1);
    return scopes_entry(ENTRY_LABEL, name, CLASS_NONE);
}

entry_id label_of_draft(const struct name_draft *draft) {
    uint64_t digest = name_draft_digest(draft);
    _Atomic uint64_t *slot = &remembered[digest % (1 << REMEMBERED_BITS)];
    uint64_t known = LOAD_ACQUIRE(*slot);
    if (LIKELY((known ^ digest) <= UINT16_MAX)) return (entry_id)known;
    entry_id label = find_label(draft);
    if (!label) return request_names_other(&timed_process.accounts);
    STORE_RELEASE(*slot, (digest & ~(uint64_t)UINT16_MAX) | label);
    return label;
}

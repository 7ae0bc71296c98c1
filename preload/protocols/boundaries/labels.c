#include "preload/protocols/boundaries/labels.h"

#include "preload/time/timed_thread.h"
#include "tagger/time/names.h"

entry_id label_of_draft(const struct name_draft *draft) {
    static _Atomic unsigned made;
    char name[REQUEST_NAME_BYTES];
    request_name_of(draft, name);
    entry_id label = entries_known_label(&timed_process.entries, name);
    if (label) return label;
    if (LOAD_RELAXED(made) >= REQUEST_NAMES_MAX)
        return request_names_other(&timed_process.accounts);
    atomic_fetch_add(&made, 1);
    return scopes_entry(ENTRY_LABEL, name, CLASS_NONE);
}

#include "tagger/trace/hooks.h"

#include "tagger/format/refusals.h"

enum { NAMES_SHOWN = 4, NAME_SHOWN_BYTES = 56 };

void hooks_write_rows(struct lines *lines, const struct ledger_view *view) {
    uint32_t count = view_count(view, SECTION_HOOKS);
    if (!count) return;
    put_begin_array(lines, "hooks");
    for (const struct hook_record *hook = view->hooks; hook < view->hooks + count; hook++) {
        uint32_t refusal = LOAD_RELAXED(hook->refusal);
        put_begin_object(lines, NULL);
        PUT_FIELD(lines, "name", hook->name);
        PUT_FIELD(lines, "module", hook->module);
        put_number(lines, "offset", (int64_t)hook->offset);
        put_boolean(lines, "fired", LOAD_RELAXED(hook->fired));
        if (refusal) {
            PUT_STRING(lines, "refused", refusal_code(refusal));
            PUT_STRING(lines, "reason", refusal_reason(refusal));
        }
        put_end_object(lines);
    }
    put_end_array(lines);
}

/* Lists those with this refusal; for REFUSED_NOT, those that never fired. False if there are none.
 */
static bool list_names(struct text *text, const struct ledger_view *view, enum refusal refusal) {
    uint32_t found = 0;
    for (uint32_t i = 0; i < view_count(view, SECTION_HOOKS); i++) {
        const struct hook_record *hook = &view->hooks[i];
        if (LOAD_RELAXED(hook->refusal) != refusal || (!refusal && LOAD_RELAXED(hook->fired)) ||
            ++found > NAMES_SHOWN)
            continue;
        size_t length = strnlen(hook->name, NAME_SHOWN_BYTES);
        text_add(text, found > 1 ? ", " : "");
        text_bytes(text, hook->name, length);
        text_add(text, hook->name[length] ? "..." : "");
    }
    if (found > NAMES_SHOWN) {
        text_add(text, " and ");
        text_number(text, found - NAMES_SHOWN);
        text_add(text, " more");
    }
    return found != 0;
}

void hooks_write_limits(struct lines *lines, const struct ledger_view *view,
                        void (*write)(struct lines *lines, const struct limit_record *limit)) {
    if (!view_count(view, SECTION_HOOKS)) return;
    for (enum refusal refusal = REFUSED_NOT + 1; refusal < REFUSAL_COUNT; refusal++) {
        struct limit_record limit = limit_record_of(LIMIT_HOOK_REFUSED);
        struct text text = TEXT_IN(limit.text);
        text_add(&text, "not hooked, because ");
        text_add(&text, refusal_reason(refusal));
        text_add(&text, ": ");
        if (list_names(&text, view, refusal)) write(lines, &limit);
    }
    struct limit_record limit = limit_record_of(LIMIT_HOOK_NEVER_FIRED);
    struct text text = TEXT_IN(limit.text);
    text_add(&text, "hooked but never called, or perhaps inlined: ");
    if (list_names(&text, view, REFUSED_NOT)) write(lines, &limit);
}

#include "preload/hooks/notes.h"

#include "preload/state/profiler.h"
#include "tagger/base/text.h"

static struct region memory = {.capacity = HOOKS_MAX * sizeof(struct hook_record)};
static uint32_t count;
static bool matched[RULES_MAX];

static struct hook_record *own_copy(uint32_t note) {
    return (struct hook_record *)memory.start + note;
}

/* On a full disk the ledger holds only the first notes. A later one has just its private copy. */
static struct hook_record *ledger_copy(uint32_t note) {
    struct ledger_view *view = &profiler.heap.ledger.view;
    return note < view_count(view, SECTION_HOOKS) ? &view->hooks[note] : own_copy(note);
}

static void publish(void) {
    struct ledger *ledger = &profiler.heap.ledger;
    for (uint32_t note = view_count(&ledger->view, SECTION_HOOKS);
         note < count && ledger_next(ledger, SECTION_HOOKS, 1) >= 0; note++) {
        ledger->view.hooks[note] = *own_copy(note);
        ledger_commit(ledger, SECTION_HOOKS, 1);
    }
}

uint32_t notes_count(void) {
    return count;
}

uint32_t notes_add(const char *name, const char *module, uint64_t offset, uint32_t earlier) {
    struct hook_record record = {.offset = offset};
    text_copy(record.name, sizeof record.name, name);
    text_copy(record.module, sizeof record.module, module);
    for (uint32_t note = 0; note < earlier; note++) {
        const struct hook_record *known = own_copy(note);
        if (known->offset == offset && strcmp(known->name, record.name) == 0 &&
            strcmp(known->module, record.module) == 0)
            return note;
    }
    if (count == HOOKS_MAX || !region_reach(&memory, (count + 1) * sizeof record)) {
        profiler_limit(LIMIT_HOOKS_FULL, NULL,
                       "there is room for 65536 hooks; later functions were left alone");
        return NO_NOTE;
    }
    *own_copy(count++) = record;
    publish();
    return count - 1;
}

void notes_refuse(uint32_t note, enum refusal refusal) {
    STORE_RELAXED(own_copy(note)->refusal, refusal);
    STORE_RELAXED(ledger_copy(note)->refusal, refusal);
}

void notes_match_rule(int rule) {
    matched[rule] = true;
    stacks_mark_rule(&profiler.heap, rule);
}

const char *notes_fire(uint32_t note) {
    STORE_RELAXED(own_copy(note)->fired, 1);
    STORE_RELAXED(ledger_copy(note)->fired, 1);
    return own_copy(note)->name;
}

void notes_after_fork(void) {
    publish();
    for (int rule = 0; rule < (int)profiler.rules.count; rule++)
        if (matched[rule]) stacks_mark_rule(&profiler.heap, rule);
}

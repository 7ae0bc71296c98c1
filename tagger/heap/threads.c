#include "tagger/heap/threads.h"

#include "tagger/base/text.h"
#include "tagger/heap/stacks.h"

union thread_name {
    char text[THREAD_NAME_BYTES];
    uint64_t words[2];
};

static union thread_name padded(const char *name) {
    union thread_name result = {0};
    text_copy(result.text, sizeof result.text, name);
    return result;
}

static bool is_named(const struct thread_record *record, union thread_name name) {
    return LOAD_RELAXED(record->name[0]) == name.words[0] &&
           LOAD_RELAXED(record->name[1]) == name.words[1];
}

static void set_name(struct heap *heap, struct thread_record *record, union thread_name name) {
    struct spellings spellings;
    spellings_of_name(&spellings, name.text);
    STORE_RELAXED(record->name[0], name.words[0]);
    STORE_RELAXED(record->name[1], name.words[1]);
    STORE_RELAXED(record->rule_tag, stacks_rule_tag(heap, RULE_TAG_THREAD, &spellings));
}

static uint32_t records_released(const struct heap *heap) {
    uint32_t count = view_count(&heap->ledger.view, SECTION_THREADS);
    return count ? count - 1 - heap->threads_in_use : 0;
}

static uint16_t take_over(struct heap *heap, union thread_name name) {
    if (records_released(heap) < THREADS_KEPT_APART) return 0;
    for (uint32_t id = view_count(&heap->ledger.view, SECTION_THREADS); --id > 0;) {
        struct thread_record *record = &heap->ledger.view.threads[id];
        if (record->in_use || !is_named(record, name)) continue;
        STORE_RELAXED(record->tid, 0);
        STORE_RELAXED(record->finished, 0);
        BUMP(record->count, 1);
        return (uint16_t)id;
    }
    return 0;
}

static uint16_t add_record(struct heap *heap, union thread_name name, uint32_t tid) {
    struct ledger *ledger = &heap->ledger;
    uint16_t id = (uint16_t)ledger_next_id(ledger, SECTION_THREADS);
    if (!id) return 0;
    struct thread_record *record = &ledger->view.threads[id];
    record->overflow_cell = stacks_overflow_cell(heap, id);
    if (!record->overflow_cell) return 0;
    set_name(heap, record, name);
    STORE_RELAXED(record->tid, tid);
    STORE_RELAXED(record->count, 1);
    ledger_commit_id(ledger, SECTION_THREADS, id);
    return id;
}

static uint16_t find_record(struct heap *heap, union thread_name name, uint32_t tid) {
    uint16_t id = take_over(heap, name);
    if (!id && records_released(heap) >= THREAD_NAMES_MAX) {
        ledger_limit(&heap->ledger, LIMIT_THREADS_FULL, NULL,
                     "there is room for 4096 finished threads of different names; later ones are "
                     "counted as " OTHER_THREADS);
        name = padded(OTHER_THREADS);
        id = take_over(heap, name);
    }
    return id ? id : add_record(heap, name, tid);
}

static void occupy(struct heap *heap, struct account *account, uint16_t id) {
    account->thread = id;
    account->record = &heap->ledger.view.threads[id];
    account->record->in_use = true;
    heap->threads_in_use++;
}

static void vacate(struct heap *heap, struct account *account) {
    STORE_RELAXED(account->record->finished, 1);
    account->record->in_use = false;
    heap->threads_in_use--;
}

bool threads_enter(struct heap *heap, struct account *account, const char *name, uint32_t tid) {
    *account = (struct account){.high_water = INT64_MAX};
    struct ledger_header *header = heap->ledger.view.header;
    lock_take(&heap->lock);
    uint16_t id = find_record(heap, padded(name), tid);
    if (id) occupy(heap, account, id);
    /* The spare account, which comes first, is no thread. */
    if (heap->threads_in_use > LOAD_RELAXED(header->most_threads) + 1)
        STORE_RELAXED(header->most_threads, heap->threads_in_use - 1);
    lock_release(&heap->lock);
    if (id) heap_publish(heap, account);
    return id != 0;
}

bool threads_enter_spare(struct heap *heap, struct account *account) {
    return threads_enter(heap, account, OTHER_THREADS, 0);
}

void threads_rename_self(struct heap *heap, struct account *account, const char *name) {
    union thread_name wanted = padded(name);
    struct thread_record *record = account->record;
    if (is_named(record, wanted) || is_named(record, padded(OTHER_THREADS))) return;
    lock_take(&heap->lock);
    bool folded = LOAD_RELAXED(record->count) > 1;
    uint16_t id = folded ? find_record(heap, wanted, 0) : take_over(heap, wanted);
    if (id) {
        if (folded && account->allocated[BLOCKS] == 0) BUMP(record->count, UINT32_MAX);
        vacate(heap, account);
        occupy(heap, account, id);
    } else if (!folded) {
        set_name(heap, record, wanted);
    }
    lock_release(&heap->lock);
}

void threads_rename(struct heap *heap, struct account *account, const char *name) {
    lock_take(&heap->lock);
    if (LOAD_RELAXED(account->record->count) == 1) set_name(heap, account->record, padded(name));
    lock_release(&heap->lock);
}

void threads_finish(struct heap *heap, struct account *account) {
    heap_publish(heap, account);
    STORE_RELAXED(account->record->finished, 1);
}

void threads_release(struct heap *heap, struct account *account) {
    heap_publish(heap, account);
    lock_take(&heap->lock);
    vacate(heap, account);
    lock_release(&heap->lock);
}

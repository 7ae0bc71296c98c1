#include "tagger/ledger/view.h"

#include <string.h>

#define SECTION_SHAPE(id, field, record, capacity) [id] = {sizeof(record), capacity},
const struct section_shape section_shapes[SECTION_COUNT] = {LEDGER_SECTIONS(SECTION_SHAPE)};

const char *ledger_view_open(struct ledger_view *view, void *bytes, size_t size) {
    struct ledger_header *header = bytes;
    *view = (struct ledger_view){.header = header};
    if (size < sizeof header->magic || memcmp(bytes, LEDGER_MAGIC, sizeof header->magic) != 0)
        return "not a heaptag ledger";
    if (size < PAGE_BYTES) return "the ledger is cut short";
    if (header->format > LEDGER_FORMAT) return "the ledger has a newer format: update heaptag";
    for (unsigned i = 0; i < SECTION_COUNT && i < header->section_count; i++) {
        const struct section_entry *entry = &header->sections[i];
        struct section_shape shape = section_shapes[i];
        uint64_t offset = entry->offset;
        uint32_t count = LOAD_RELAXED(entry->count);
        if (entry->record_size != shape.record_size || offset % CACHE_LINE || offset < PAGE_BYTES ||
            count > shape.capacity)
            return "the ledger's table of sections is damaged";
        uint64_t room = offset < size ? (size - offset) / shape.record_size : 0;
        if (count > room) return "the ledger is cut short";
        view->most[i] = room < shape.capacity ? (uint32_t)room : shape.capacity;
        view->starts[i] = room ? (char *)bytes + offset : NULL;
    }
    return NULL;
}

uint16_t view_scope_tag(const struct ledger_view *view, const struct cell_record *cell) {
    if (!cell->scope || cell->scope >= view_count(view, SECTION_SCOPES)) return TAG_NONE;
    return view->scopes[cell->scope].tag;
}

uint16_t view_cell_tag(const struct ledger_view *view, const struct cell_record *cell) {
    uint16_t thread = LOAD_RELAXED(cell->thread);
    uint32_t tag = cell->pushed_tag;
    if (!tag && cell->stack_tag & TAG_BY_RULE) tag = cell->stack_tag & (TAG_BY_RULE - 1);
    if (!tag && thread < view_count(view, SECTION_THREADS))
        tag = LOAD_RELAXED(view->threads[thread].rule_tag);
    if (!tag) tag = view_scope_tag(view, cell);
    if (!tag) tag = cell->stack_tag;
    return tag && tag < view_count(view, SECTION_TAGS) ? (uint16_t)tag : TAG_UNKNOWN;
}

void view_thread_name(const struct thread_record *thread, char name[THREAD_NAME_BYTES]) {
    uint64_t words[] = {LOAD_RELAXED(thread->name[0]), LOAD_RELAXED(thread->name[1])};
    memcpy(name, words, THREAD_NAME_BYTES);
    name[THREAD_NAME_BYTES - 1] = '\0';
}

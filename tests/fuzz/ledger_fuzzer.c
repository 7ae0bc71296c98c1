/* A real ledger is gigabytes of mostly holes, so the input is a list of changes to a small sound
 * one. Its first byte picks how the ledger is read; each four after that say where (two bytes
 * within a section, and which section) and what to store. An odd number of changes makes it a
 * ledger of format 1. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tagger/trace/recover.h"
#include "tests/fuzz/exercise.h"

enum { RECORDS = 4, SPOOL_BYTES = 256, ROOM = 16384, CHANGE_BYTES = 4 };
/* The worst records alone are larger than a room, so their sections lie after the rest. Only the
 * last few slots are in use. */
enum { SLOTS = RING_FIRST + 2, SLOTS_USED = 3, WIDE_OFFSET = (SECTION_COUNT + 1) * ROOM };
enum { WIDE_ROOM = (SLOTS + 1) * sizeof(struct slot_annex) };
static const enum section wide_sections[] = {SECTION_DETAILS, SECTION_ANNEXES, SECTION_RING,
                                             SECTION_SLOTS};
enum { WIDE_SECTIONS = sizeof wide_sections / sizeof *wide_sections };
enum {
    LEDGER_BYTES =
        WIDE_OFFSET + (WIDE_SECTIONS - 1) * WIDE_ROOM + (SLOTS + 1) * sizeof(struct packed_slot)
};

static struct section_entry entry_of(unsigned section) {
    struct section_shape shape = section_shapes[section];
    for (unsigned i = 0; i < WIDE_SECTIONS; i++)
        if (section == wide_sections[i])
            return (struct section_entry){WIDE_OFFSET + (uint64_t)i * WIDE_ROOM, shape.record_size,
                                          SLOTS};
    bool just_one = shape.capacity < RECORDS || shape.record_size * RECORDS > ROOM;
    uint32_t count = section == SECTION_SPOOL ? SPOOL_BYTES : just_one ? 1 : RECORDS;
    return (struct section_entry){(uint64_t)(section + 1) * ROOM, shape.record_size, count};
}

/* In both forms. The second has so many items that it needs an annex. */
static void add_record(const struct ledger_view *view, uint16_t id) {
    uint32_t index = RING_FIRST - 2 + id;
    struct timed_record *record = &view->ring[index].record;
    struct record_detail *detail = &view->details[index];
    struct packed_slot *slot = &view->slots[index];
    record->seq = record->kind = id == 3;
    slot->stamp = view->ring[index].stamp = detail->stamp = slot_stamp(record->seq);
    record->phase_count = record->has_runtime = detail->site_count = detail->place_count = 2;
    record->item_count = id == 2 ? 30 : 2;
    record->items[1] = (struct record_item){.entry = id, .list = (uint8_t)id};
    record->offered[id] = record->classes[id].count = 1;
    detail->classes = (uint16_t)(1 << id);
    memcpy(slot->record, record, sizeof slot->record);
    memcpy(slot->detail, detail, sizeof slot->detail);
    memset(slot->arrays, 1, sizeof slot->arrays);
    slot->annex = index;
}

static void add_timings(const struct ledger_view *view) {
    view->timing->ring_size = 2;
    view->timing->next_seq = 2;
    for (uint16_t id = 1; id < (uint16_t)RECORDS; id++) {
        view->entries[id].kind = (uint8_t)(id + 1);
        view->scopes[id] = (struct scope_record){(uint16_t)(id - 1), id, id, 0};
        struct time_cell *cell = &view->time_cells[id];
        cell->key = (union time_key){{id, id == 2 ? ENCLOSING_FRAME : 1, id, id == 3, 0}}.word;
        cell->count = id;
        cell->total = id;
        cell->worst = id;
        view->octaves[id].buckets[id] = id;
        cell->octaves[0] = id;
        add_record(view, id);
    }
}

static void make_sound_ledger(char *bytes) {
    struct ledger_header *header = memset(bytes, 0, LEDGER_BYTES);
    memcpy(header->magic, LEDGER_MAGIC, sizeof header->magic);
    header->format = LEDGER_FORMAT;
    header->section_count = SECTION_COUNT;
    header->next_seq = 1;
    for (unsigned i = 0; i < SECTION_COUNT; i++) header->sections[i] = entry_of(i);

    struct ledger_view view;
    if (ledger_view_open(&view, bytes, LEDGER_BYTES)) abort();
    add_timings(&view);
    for (uint16_t id = 1; id < (uint16_t)RECORDS; id++) {
        view.tags[id].name[0] = view.modules[id].name[0] = (char)('a' + id);
        view.calls[id] = (struct call_record){.address = id, .module = id};
        view.nodes[id] = (uint64_t)id << 32 | (id - 1U);
        view.cells[id].thread = view.cells[id].stack_tag = view.cells[id].scope = id;
        view.remotes[id].cell = view.cells[id].node = id;
        view.cells[id].allocated = view.cells[id].live = (amount){1, 100};
        view.mappings[id].cell = view.histories[id].cell = id;
        view.timeline->points[id].time_us = view.timeline->history_us[id] = id * INT64_C(1000000);
        view.mappings[id].live_bytes = view.series[id].live_bytes[id] = 100;
        view.histories[id].live_bytes[id] = 100;
        view.inherited[id].at_fork = (amount){1, 10};
    }
}

static void apply_change(char *bytes, const uint8_t *change) {
    unsigned section = change[2] % (SECTION_COUNT + 1);
    size_t start = 0, used = sizeof(struct ledger_header);
    if (section < SECTION_COUNT) {
        struct section_entry entry = entry_of(section);
        size_t unused = entry.offset >= WIDE_OFFSET ? SLOTS - SLOTS_USED : 0;
        start = entry.offset + unused * entry.record_size;
        used = (entry.count - unused) * entry.record_size;
    }
    bytes[start + (size_t)(change[0] << 8 | change[1]) % used] = (char)change[3];
}

static bool write_to_stream(void *stream, const char *lines, size_t length) {
    if (!length || lines[length - 1] != '\n') abort();
    return fwrite(lines, 1, length, stream) == length;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static _Alignas(CACHE_LINE) char bytes[LEDGER_BYTES];
    if (!size) return 0;
    make_sound_ledger(bytes);
    if (size / CHANGE_BYTES % 2) ((struct ledger_header *)bytes)->section_count = SECTION_SLOTS;
    for (size_t at = 1; at + CHANGE_BYTES <= size; at += CHANGE_BYTES)
        apply_change(bytes, data + at);
    struct ledger_view view;
    if (ledger_view_open(&view, bytes, LEDGER_BYTES - (size_t)(data[0] >> 2) * 128)) return 0;

    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    struct line_sink sink = {write_to_stream, stream};
    struct recover_facts facts = {.running = data[0] & 1};
    if (data[0] & 2) fputs("{\"kind\":\"header\",\"format\":1}\n", stream);
    if (data[0] & 2) recover_snapshot(&view, facts, NULL, sink);
    recover_rest(&view, !(data[0] & 2), facts, sink);
    fclose(stream);
    exercise_trace(text, length, NULL);
    free(text);
    return 0;
}

/* A real ledger is gigabytes of mostly holes, so the input is a list of changes to a small sound
 * one. Its first byte picks how the ledger is read; each four after that say where (two bytes
 * within a section, and which section) and what to store. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tagger/trace/recover.h"
#include "tests/fuzz/exercise.h"

enum { RECORDS = 4, SPOOL_BYTES = 256, ROOM = 16384, CHANGE_BYTES = 4 };
/* The ring lies after the rest, since its worst records alone are larger than a room. */
enum { RING_SLOTS = RING_FIRST + 2, RING_OFFSET = (SECTION_COUNT + 1) * ROOM };
enum { LEDGER_BYTES = RING_OFFSET + (RING_SLOTS + 1) * sizeof(struct record_slot) };

static uint32_t records_in(unsigned section) {
    struct section_shape shape = section_shapes[section];
    return shape.capacity < RECORDS || shape.record_size * RECORDS > ROOM ? 1 : RECORDS;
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
        struct record_slot *slot = &view->ring[RING_FIRST - 2 + id];
        slot->record.seq = slot->record.kind = id == 3;
        slot->stamp = 2 * (slot->record.seq + 1);
        slot->record.item_count = slot->record.phase_count = slot->record.has_runtime = 2;
        slot->record.items[1] = (struct record_item){.entry = id, .list = (uint8_t)id};
        slot->record.offered[id] = slot->record.classes[id].count = 1;
    }
}

static void make_sound_ledger(char *bytes) {
    struct ledger_header *header = memset(bytes, 0, LEDGER_BYTES);
    memcpy(header->magic, LEDGER_MAGIC, sizeof header->magic);
    header->format = LEDGER_FORMAT;
    header->section_count = SECTION_COUNT;
    header->next_seq = 1;
    for (unsigned i = 0; i < SECTION_COUNT; i++)
        header->sections[i] = (struct section_entry){.offset = (uint64_t)(i + 1) * ROOM,
                                                     .record_size = section_shapes[i].record_size,
                                                     .count = records_in(i)};
    header->sections[SECTION_SPOOL].count = SPOOL_BYTES;
    header->sections[SECTION_RING].offset = RING_OFFSET;
    header->sections[SECTION_RING].count = RING_SLOTS;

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
    size_t used = section == SECTION_COUNT ? sizeof(struct ledger_header)
                  : section == SECTION_SPOOL
                      ? SPOOL_BYTES
                      : records_in(section) * section_shapes[section].record_size;
    size_t start = section == SECTION_COUNT ? 0 : (section + 1) * ROOM;
    if (section == SECTION_RING) {
        used = 3 * sizeof(struct record_slot);
        start = RING_OFFSET + RING_SLOTS * sizeof(struct record_slot) - used;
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

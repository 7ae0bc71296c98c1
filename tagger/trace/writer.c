#include "tagger/trace/writer.h"

#include "tagger/base/tree.h"
#include "tagger/format/counters.h"
#include "tagger/trace/memory.h"

void writer_open(struct writer *writer, const struct ledger_view *view, struct line_sink sink) {
    *writer = (struct writer){.view = view, .fingerprints = REGION(CELLS_MAX * sizeof(uint64_t))};
    lines_open(&writer->lines, sink);
    census_open(&writer->census);
    timing_writer_open(&writer->timing);
}

void writer_close(struct writer *writer) {
    lines_close(&writer->lines);
    census_close(&writer->census);
    timing_writer_close(&writer->timing);
    region_close(&writer->fingerprints);
}

static void forget(struct writer *writer) {
    writer->definitions = (struct definitions){0};
    writer->base = 0;
}

bool writer_start(struct writer *writer, const struct occasion *occasion) {
    forget(writer);
    definitions_write_header(&writer->lines, writer->view);
    summary_write_snapshot(&writer->lines, writer->view, &(struct census){0}, occasion, 0, 0);
    return lines_flush(&writer->lines);
}

static uint64_t fingerprint(uint16_t tag, uint16_t thread, const struct figures *figures) {
    const int64_t parts[] = {figures->allocated[BLOCKS], figures->live[BLOCKS],
                             figures->live[BYTES], figures->at_peak_bytes, figures->temporary};
    uint64_t print = hash_word((uint64_t)thread << 16 | tag);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        print = hash_word(print ^ print >> 32 ^ (uint64_t)parts[i]);
    return print;
}

void writer_recall(struct writer *writer, uint32_t id, uint16_t tag, uint16_t thread,
                   const struct figures *figures) {
    if (id < CELLS_MAX && region_reach(&writer->fingerprints, ((size_t)id + 1) * sizeof(uint64_t)))
        ((uint64_t *)writer->fingerprints.start)[id] = fingerprint(tag, thread, figures);
}

struct cell_rows {
    struct writer *writer;
    struct row_lines table;
    int64_t seq;
};

static void write_cell(void *context, uint32_t id, uint16_t tag, const struct figures *figures) {
    struct cell_rows *rows = context;
    const struct ledger_view *view = rows->writer->view;
    timing_writer_hold(&rows->writer->timing, view->cells[id].scope, figures);
    uint64_t *written = (uint64_t *)rows->writer->fingerprints.start + id;
    uint16_t thread = LOAD_RELAXED(view->cells[id].thread);
    uint64_t print = fingerprint(tag, thread, figures);
    if (rows->writer->base && *written == print) return;
    *written = print;
    const struct cell_record *cell = &view->cells[id];
#define IN_COLUMN(name, key, column, member, ...) [column] = figures->member,
    const int64_t columns[CELL_COLUMNS] = {id,
                                           cell->node,
                                           thread,
                                           tag,
                                           cell->pushed_tag,
                                           view_scope_tag(view, cell),
                                           COUNTERS(IN_COLUMN)};
    row_lines_add(&rows->table, rows->seq, columns, sizeof columns / sizeof *columns);
}

bool writer_peek(struct writer *writer, const struct occasion *occasion, int64_t seq) {
    const struct ledger_view *view = writer->view;
    struct lines *lines = &writer->lines;
    struct census *census = &writer->census;
    census_begin(census, view);
    timing_writer_begin(&writer->timing, view);
    definitions_write(lines, view, &writer->definitions);
    struct cell_rows rows = {writer, {lines, "cells", "seq", false}, seq};
    bool counted = region_reach(&writer->fingerprints, census->cell_count * sizeof(uint64_t)) &&
                   census_take(census, view, write_cell, &rows);
    row_lines_end(&rows.table);
    if (counted) {
        timing_writer_write(&writer->timing, lines, view, seq, occasion);
        if (occasion->closing || occasion->by_reader)
            memory_write_timeline(lines, view, census->cell_count);
        struct occasion stated = *occasion;
        if (!occasion->closing && !occasion->from_ledger) stated.defined = &writer->definitions;
        summary_write_snapshot(lines, view, census, &stated, seq, writer->base);
        summary_write_diff(lines, view, census, occasion, seq);
    }
    if (!lines_flush(lines) || !counted) {
        forget(writer);
        return false;
    }
    writer->base = seq;
    return true;
}

int64_t writer_snapshot(struct writer *writer, const struct occasion *occasion) {
    int64_t seq = atomic_fetch_add(&writer->view->header->next_seq, 1);
    if (seq < 1 || !writer_peek(writer, occasion, seq)) return -1;
    summary_mark(writer->view, &writer->census, seq);
    return seq;
}

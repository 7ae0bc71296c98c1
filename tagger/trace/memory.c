#include "tagger/trace/memory.h"

enum { TIMELINE_TRIES = 4 };

/* The later of the two, of those that are whole; its time is 0 if neither is. */
static struct survey_record last_survey(const struct ledger_view *view) {
    struct survey_record last = {0};
    for (unsigned i = 0; i < 2 && view_count(view, SECTION_TIMELINE); i++) {
        const struct survey_record *kept = &view->timeline->surveys[i];
        int64_t time_us = LOAD_ACQUIRE(kept->time_us);
        struct survey_record copy = {time_us, kept->live_bytes, kept->resident};
        if (time_us > last.time_us && atomic_load(&kept->time_us) == time_us) last = copy;
    }
    return last;
}

void memory_write_resident(struct lines *lines, const struct ledger_view *view,
                           const struct resident *resident, bool or_last) {
    struct survey_record last = {0};
    if (!resident->rss_bytes && or_last) {
        last = last_survey(view);
        resident = &last.resident;
    }
    if (!resident->rss_bytes) return;
    put_begin_object(lines, "resident");
    if (last.time_us) {
        put_number(lines, "time_us", last.time_us);
        put_number(lines, "rss_bytes", resident->rss_bytes);
        put_number(lines, "live_bytes", last.live_bytes);
    }
    put_number(lines, "allocator_bytes", resident->allocator_bytes);
    put_number(lines, "mapped_bytes", resident->mapped_bytes);
    put_number(lines, "stacks_bytes", resident->stacks_bytes);
    put_number(lines, "files_bytes", resident->files_bytes);
    if (resident->shared_kilobytes)
        put_number(lines, "shared_bytes", (int64_t)resident->shared_kilobytes << 10);
    put_number(lines, "own_bytes", resident->own_bytes);
    put_boolean(lines, "estimated", resident->estimated != 0);
    put_end_object(lines);
}

void memory_write_cell(struct lines *lines, const struct ledger_view *view,
                       const struct cell_record *cell) {
    put_number(lines, NULL, cell->node);
    put_number(lines, NULL, LOAD_RELAXED(cell->thread));
    put_number(lines, NULL, view_cell_tag(view, cell));
    put_number(lines, NULL, cell->pushed_tag);
    put_number(lines, NULL, view_scope_tag(view, cell));
}

void memory_write_mapped(struct lines *lines, const struct ledger_view *view, uint32_t cell_count) {
    uint32_t count = view_count(view, SECTION_MAPPINGS);
    if (!count) return;
    const struct mapping_record *totals = view->mappings;
    put_begin_object(lines, "mapped");
    put_number(lines, "peak_bytes", LOAD_RELAXED(totals->at_peak_bytes));
    put_begin_array(lines, "rows");
    for (const struct mapping_record *record = totals + 1; record < totals + count; record++) {
        uint32_t cell = record->cell;
        if (cell && cell >= cell_count) continue;
        struct cell_record inherited = {.pushed_tag = record->tag};
        int64_t live_bytes = LOAD_RELAXED(record->live_bytes);
        bool saved = LOAD_ACQUIRE(record->peak_number) == LOAD_RELAXED(totals->peak_number);
        put_begin_array(lines, NULL);
        memory_write_cell(lines, view, cell ? &view->cells[cell] : &inherited);
        put_number(lines, NULL, record->kind);
        put_number(lines, NULL, LOAD_RELAXED(record->calls));
        put_number(lines, NULL, LOAD_RELAXED(record->bytes));
        put_number(lines, NULL, live_bytes);
        put_number(lines, NULL, saved ? LOAD_RELAXED(record->at_peak_bytes) : live_bytes);
        put_end_array(lines);
    }
    put_end_array(lines);
    put_end_object(lines);
}

/* The slots that were whole when they were looked at, the earliest first. */
struct order {
    unsigned count;
    struct stamp {
        const _Atomic int64_t *source;
        int64_t time_us;
        unsigned slot;
    } rows[POINTS_MAX];
};

static void order_add(struct order *order, const _Atomic int64_t *source, unsigned slot) {
    struct stamp stamp = {source, LOAD_ACQUIRE(*source), slot};
    if (stamp.time_us <= 0) return;
    unsigned at = order->count++;
    for (; at && order->rows[at - 1].time_us > stamp.time_us; at--)
        order->rows[at] = order->rows[at - 1];
    order->rows[at] = stamp;
}

static bool order_holds(const struct order *order) {
    for (unsigned i = 0; i < order->count; i++)
        if (atomic_load(order->rows[i].source) != order->rows[i].time_us) return false;
    return true;
}

/* `first` is the figure of slot 0, and the others follow `step` figures apart. */
static void write_column(struct lines *lines, const char *key, const struct order *order,
                         const void *first, size_t step) {
    put_begin_array(lines, key);
    for (unsigned i = 0; i < order->count; i++)
        put_number(lines, NULL, ((const int64_t *)first)[order->rows[i].slot * step]);
    put_end_array(lines);
}

static void write_tags(struct lines *lines, const struct ledger_view *view,
                       const struct order *order) {
    put_begin_array(lines, "tags");
    for (uint32_t tag = 0;
         tag < view_count(view, SECTION_SERIES) && tag < view_count(view, SECTION_TAGS); tag++) {
        const int64_t *live_bytes = view->series[tag].live_bytes;
        bool used = false;
        for (unsigned i = 0; i < order->count && !used; i++) used = live_bytes[order->rows[i].slot];
        if (!used) continue;
        put_begin_object(lines, NULL);
        PUT_FIELD(lines, "name", view->tags[tag].name);
        write_column(lines, "live_bytes", order, live_bytes, 1);
        put_end_object(lines);
    }
    put_end_array(lines);
}

static int64_t history_at(const struct history_record *history, const struct stamp *stamp) {
    float bytes = history->live_bytes[stamp->slot];
    return bytes > 0 && bytes < 0x1p62F ? (int64_t)bytes : 0;
}

/* 0 for a history of the other kind. */
static uint32_t cell_of(const struct ledger_view *view, const struct history_record *history,
                        bool of_mappings) {
    uint32_t number = history->cell & ~HISTORY_OF_MAPPING;
    if (of_mappings != (history->cell >= HISTORY_OF_MAPPING)) return 0;
    if (!of_mappings) return number;
    return number < view_count(view, SECTION_MAPPINGS) ? view->mappings[number].cell : 0;
}

static void write_history_rows(struct lines *lines, const struct ledger_view *view,
                               const struct order *order, uint32_t cell_count, bool of_mappings) {
    put_begin_array(lines, of_mappings ? "mapped_rows" : "rows");
    for (uint32_t id = 0; id < view_count(view, SECTION_HISTORIES); id++) {
        const struct history_record *history = &view->histories[id];
        uint32_t cell = cell_of(view, history, of_mappings);
        if (!cell || cell >= cell_count) continue;
        bool changed = false;
        for (unsigned i = 1; i < order->count && !changed; i++)
            changed = history_at(history, &order->rows[i]) != history_at(history, order->rows);
        if (!changed) continue;
        put_begin_array(lines, NULL);
        memory_write_cell(lines, view, &view->cells[cell]);
        for (unsigned i = 0; i < order->count; i++)
            put_number(lines, NULL, history_at(history, &order->rows[i]));
        put_end_array(lines);
    }
    put_end_array(lines);
}

static void write_histories(struct lines *lines, const struct ledger_view *view,
                            const struct order *order, uint32_t cell_count) {
    put_begin_object(lines, "stacks");
    write_column(lines, "time_us", order, (const void *)view->timeline->history_us, 1);
    write_history_rows(lines, view, order, cell_count, false);
    write_history_rows(lines, view, order, cell_count, true);
    put_end_object(lines);
}

/* False, with nothing written, if the process reused a slot meanwhile. */
static bool try_timeline(struct lines *lines, const struct ledger_view *view, uint32_t cell_count) {
    const struct point_record *points = view->timeline->points;
    struct order order = {0};
    struct order history_order = {0};
    for (unsigned slot = 0; slot < POINTS_MAX; slot++)
        order_add(&order, &points[slot].time_us, slot);
    for (unsigned slot = 0; slot < HISTORY_POINTS; slot++)
        order_add(&history_order, &view->timeline->history_us[slot], slot);
    if (!order.count) return true;

    size_t step = sizeof *points / sizeof(int64_t);
    line_begin(lines, "timeline");
    write_column(lines, "time_us", &order, (const void *)&points->time_us, step);
    write_column(lines, "live_bytes", &order, &points->live_bytes, step);
    write_column(lines, "mapped_bytes", &order, &points->mapped_bytes, step);
    write_column(lines, "rss_bytes", &order, &points->rss_bytes, step);
    if (view_count(view, SECTION_POINT_WORK) == POINTS_MAX) {
        const struct point_work_record *work = view->point_work;
        step = sizeof *work / sizeof(int64_t);
        write_column(lines, "allocs", &order, &work->allocs, step);
        write_column(lines, "records", &order, &work->records, step);
        write_column(lines, "own_bytes", &order, &work->own_bytes, step);
        write_column(lines, "files_bytes", &order, &work->files_bytes, step);
    }
    write_tags(lines, view, &order);
    write_histories(lines, view, &history_order, cell_count);
    bool whole = order_holds(&order) && order_holds(&history_order);
    if (whole)
        line_end(lines);
    else
        lines->text.length = lines->line_start;
    return whole;
}

void memory_write_timeline(struct lines *lines, const struct ledger_view *view,
                           uint32_t cell_count) {
    for (unsigned tries = 0; tries < TIMELINE_TRIES && view_count(view, SECTION_TIMELINE); tries++)
        if (try_timeline(lines, view, cell_count)) return;
}

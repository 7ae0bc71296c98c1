#include "report/answers/memory.h"

/* CPython's, before and since 3.10. */
enum { OLD_ARENA_BYTES = 256 << 10, ARENA_BYTES = 1 << 20 };

static bool is_python(const char *name) {
    return starts_with(name, "python") || starts_with(name, "libpython");
}

/* Distributions strip the function's name, so arenas are also known by their maker and size. */
static bool is_python_arena(const struct row *row) {
    const struct counts *counts = &row->counts;
    if (!row->site) return is_python(row->names[BY_TAG]) && counts->at_peak_bytes >= ARENA_BYTES;
    int64_t size = counts->allocs ? counts->alloc_bytes / counts->allocs : 0;
    return (size == ARENA_BYTES || size == OLD_ARENA_BYTES) &&
           (is_python(row->site->module) || starts_with(row->site->function, "_PyObject_Arena") ||
            starts_with(row->site->function, "_PyMem_Arena"));
}

static void add_to(int64_t *sum, int64_t bytes) {
    *sum = sane_figure(*sum + bytes);
}

struct counts python_arenas_at(const struct moment *moment) {
    struct query query = {.keys = KEY(BY_TAG) | KEY(BY_SITE), .of_mappings = true};
    struct grouper grouper = grouper_open(&query, moment);
    struct counts arenas = {0};
    array_each (cell, &moment->snapshot->mapped) {
        if (cell->mapping_kind != MAPPING_ANONYMOUS) continue;
        struct table alone = {0};
        if (is_python_arena(grouper_add(&grouper, &alone, cell, 1))) {
            add_to(&arenas.live_bytes, cell->counts.live_bytes);
            add_to(&arenas.at_peak_bytes, cell->counts.at_peak_bytes);
        }
        table_free(&alone);
    }
    grouper_close(&grouper);
    if (arenas.at_peak_bytes < arenas.live_bytes) arenas.at_peak_bytes = arenas.live_bytes;
    return arenas;
}

static void add_totals(struct mappings *sum, const struct moment *moment, bool with_inherited) {
    struct counts arenas = python_arenas_at(moment);
    add_to(&sum->python_arenas.at_peak_bytes, arenas.at_peak_bytes);
    int64_t peak_bytes = moment->snapshot->mapped_peak_bytes;
    array_each (cell, &moment->snapshot->mapped) {
        int64_t bytes = cell->counts.live_bytes;
        if (!cell->thread && !with_inherited) peak_bytes -= cell->counts.at_peak_bytes;
        if (moment->emptied || (!cell->thread && !with_inherited)) continue;
        add_to(&sum->live_bytes, bytes);
        add_to(cell->mapping_kind == MAPPING_ANONYMOUS ? &sum->anonymous_bytes
               : cell->mapping_kind == MAPPING_SHARED  ? &sum->shared_bytes
                                                       : &sum->file_bytes,
               bytes);
        if (!cell->thread) add_to(&sum->inherited_bytes, bytes);
    }
    add_to(&sum->peak_bytes, sane_figure(peak_bytes));
    if (!moment->emptied) add_to(&sum->python_arenas.live_bytes, arenas.live_bytes);
}

static void add_rows(struct mappings *sum, enum grouping by, const struct moment *moment,
                     bool with_inherited) {
    if (!moment->snapshot->mapped.count) return;
    struct grouper grouper =
        grouper_open(&(struct query){.keys = KEY(by), .of_mappings = true}, moment);
    array_each (cell, &moment->snapshot->mapped) {
        struct cell share = *cell;
        if (moment->emptied) share.counts.live_bytes = 0;
        if (cell->thread || with_inherited) grouper_add(&grouper, &sum->tables[by], &share, 1);
    }
    grouper_close(&grouper);
}

void mappings_add(struct mappings *sum, struct moment *moment, bool with_inherited) {
    add_totals(sum, moment, with_inherited);
    add_rows(sum, BY_TAG, moment, with_inherited);
    add_rows(sum, BY_SITE, moment, with_inherited);
    add_rows(sum, BY_STACK, moment, with_inherited);
}

void mappings_sort(struct mappings *mappings) {
    for (size_t i = 0; i < GROUPING_COUNT; i++)
        table_sort(&mappings->tables[i], COUNTER_LIVE_BYTES);
}

struct mappings mappings_at(struct moment *moment) {
    struct mappings mappings = {0};
    mappings_add(&mappings, moment, true);
    add_rows(&mappings, BY_STACK, moment, true);
    mappings_sort(&mappings);
    return mappings;
}

void mappings_free(struct mappings *mappings) {
    for (size_t i = 0; i < GROUPING_COUNT; i++) table_free(&mappings->tables[i]);
}

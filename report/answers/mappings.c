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

struct mappings mappings_at(struct moment *moment) {
    struct mappings mappings = {.live_bytes = moment->snapshot->mapped_bytes,
                                .peak_bytes = moment->snapshot->mapped_peak_bytes,
                                .python_arenas = python_arenas_at(moment)};
    array_each (cell, &moment->snapshot->mapped) {
        add_to(cell->mapping_kind == MAPPING_ANONYMOUS ? &mappings.anonymous_bytes
               : cell->mapping_kind == MAPPING_SHARED  ? &mappings.shared_bytes
                                                       : &mappings.file_bytes,
               cell->counts.live_bytes);
        if (!cell->thread) add_to(&mappings.inherited_bytes, cell->counts.live_bytes);
    }
    static const enum grouping offered[] = {BY_TAG, BY_SITE, BY_STACK};
    for (size_t i = 0; i < COUNT_OF(offered); i++) {
        struct table *table = &mappings.tables[offered[i]];
        query_add(table, &(struct query){.keys = KEY(offered[i]), .of_mappings = true}, moment, 1);
        table_sort(table, COUNTER_LIVE_BYTES);
    }
    return mappings;
}

void mappings_free(struct mappings *mappings) {
    for (size_t i = 0; i < GROUPING_COUNT; i++) table_free(&mappings->tables[i]);
}

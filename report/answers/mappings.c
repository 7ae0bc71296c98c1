#include "report/answers/memory.h"

static void add_to(int64_t *sum, int64_t bytes) {
    *sum = sane_figure(*sum + bytes);
}

static void add_totals(struct mappings *sum, const struct moment *moment, bool with_inherited) {
    struct counts arenas = python_arenas_of(moment, with_inherited);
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
    mappings_sort(&mappings);
    return mappings;
}

void mappings_free(struct mappings *mappings) {
    for (size_t i = 0; i < GROUPING_COUNT; i++) table_free(&mappings->tables[i]);
}

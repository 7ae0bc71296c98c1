#include "report/answers/growth/sites.h"

static uint64_t cell_key(const struct cell *cell) {
    uint64_t key = key_join(key_join(0, cell->node), cell->thread);
    return key_join(key_join(key, cell->pushed_tag), cell->scope_tag);
}

static void add_history(struct site_history *sum, const struct cell_history *history,
                        const struct trace *trace) {
    for (size_t i = 0; i < HISTORY_POINTS; i++) {
        sum->live_bytes[i] = sane_figure(sum->live_bytes[i] + history->live_bytes[i]);
        int64_t gained = history->live_bytes[i] - history->live_bytes[0];
        if (gained <= sum->most_gained) continue;
        sum->most_gained = gained;
        sum->tag = trace_tag_name(trace, history->cell.tag);
    }
}

struct site_histories site_histories_of(struct moment *last, const struct timeline *timeline,
                                        bool of_mappings) {
    const struct cell_histories *histories =
        of_mappings ? &timeline->mapped_histories : &timeline->histories;
    struct site_histories sums = {0}; /* for each row of `sites` */
    if (!histories->count) return sums;
    struct grouper grouper =
        grouper_open(&(struct query){.keys = KEY(BY_SITE), .of_mappings = of_mappings}, last);
    struct table sites = {0};
    struct map site_of_cell = {0};
    array_each (history, histories) {
        const struct row *site = grouper_add(&grouper, &sites, &history->cell, 1);
        array_reach(&sums, sites.count);
        struct site_history *sum = &sums.rows[site - sites.rows];
        sum->name = site->name;
        sum->place = site->site;
        add_history(sum, history, &last->profile->trace);
        *map_slot(&site_of_cell, cell_key(&history->cell)) = (uint32_t)(sum - sums.rows) + 1;
    }
    const struct cells *cells = of_mappings ? &last->snapshot->mapped : moment_cells(last);
    array_each (cell, cells) {
        uint32_t site = map_get(&site_of_cell, cell_key(cell));
        if (!site || site > sums.count) continue;
        struct site_history *sum = &sums.rows[site - 1];
        sum->final_bytes = sane_figure(sum->final_bytes + sane_figure(cell->counts.live_bytes));
    }
    map_free(&site_of_cell);
    table_free(&sites);
    grouper_close(&grouper);
    return sums;
}

#include "report/answers/growth/imports.h"

enum doing { DOING_OTHER, DOING_LOADING, DOING_MODULES_CODE };

/* For each node. A parent comes before its children. */
static uint8_t *doings_of(const struct stacks *stacks) {
    uint8_t *doings = xcalloc(stacks->nodes.count + 1, 1);
    for (size_t i = 1; i < stacks->nodes.count; i++) {
        const struct node *node = &stacks->nodes.rows[i];
        const char *file = stacks->calls.rows[node->call].file;
        doings[i] = doings[node->true_parent];
        if (file && starts_with(file, "<frozen importlib._bootstrap"))
            doings[i] = DOING_LOADING;
        else if (file && doings[i])
            doings[i] = DOING_MODULES_CODE;
    }
    return doings;
}

static void add_cells(struct import_shares *shares, const struct stacks *stacks,
                      const uint8_t *doings, const struct cells *cells) {
    array_each (cell, cells) {
        uint32_t id = cell->node < stacks->nodes.count ? cell->node : 0;
        const struct node *node = &stacks->nodes.rows[id];
        bool starting = id && !node->in_script &&
                        stacks->modules.rows[stacks->calls.rows[node->call].module].interprets;
        if (starting || doings[id] == DOING_MODULES_CODE) continue;
        int64_t live = cell->counts.live_bytes, at_peak = cell->counts.at_peak_bytes;
        int64_t *share = doings[id] ? &shares->loaded : &shares->other;
        *share = sane_figure(*share + sane_figure(live > at_peak ? live : at_peak));
    }
}

struct import_shares import_shares_of(struct moment *last) {
    struct import_shares shares = {0};
    if (!last->profile->trace.script_calls.count) return shares;
    profile_need_stacks(last->profile);
    const struct stacks *stacks = &last->profile->stacks;
    uint8_t *doings = doings_of(stacks);
    add_cells(&shares, stacks, doings, moment_cells(last));
    add_cells(&shares, stacks, doings, &last->snapshot->mapped);
    free(doings);
    return shares;
}

/* A program whose main loop runs in an imported module loads little for what it gains. */
void trend_excuse_imports(struct trend *trend, int64_t gain, struct import_shares shares) {
    if (trend->course != COURSE_STEADY || shares.other >= gain / 2 || shares.loaded < gain / 4)
        return;
    *trend = (struct trend){.reason = REASON_IMPORTS,
                            .name = trend->name,
                            .place = trend->place,
                            .live_bytes = trend->live_bytes,
                            .gained_bytes = trend->gained_bytes,
                            .to_us = trend->to_us,
                            .processes = trend->processes};
}

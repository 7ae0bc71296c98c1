#include "report/answers/growth/imports.h"

enum { SPIKE_BYTES_LEAST = 256 << 10 };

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

/* For each node, the most that it held at two times of the history. */
static int64_t *lasting_bytes_of(const struct stacks *stacks,
                                 const struct cell_histories *histories) {
    int64_t *lasting = xcalloc(stacks->nodes.count + 1, sizeof *lasting);
    array_each (history, histories) {
        int64_t most = 0, second = 0;
        for (const int64_t *at = history->live_bytes; at < history->live_bytes + HISTORY_POINTS;
             at++) {
            if (*at > second) second = *at < most ? *at : most;
            if (*at > most) most = *at;
        }
        if (history->cell.node < stacks->nodes.count)
            lasting[history->cell.node] = sane_figure(lasting[history->cell.node] + second);
    }
    return lasting;
}

/* `histories` is NULL if the trace has none. */
static void add_cells(struct import_shares *shares, const struct stacks *stacks,
                      const uint8_t *doings, const struct cells *cells,
                      const struct cell_histories *histories) {
    int64_t *lasting = histories ? lasting_bytes_of(stacks, histories) : NULL;
    array_each (cell, cells) {
        uint32_t id = cell->node < stacks->nodes.count ? cell->node : 0;
        const struct node *node = &stacks->nodes.rows[id];
        bool starting = id && !node->in_script &&
                        stacks->modules.rows[stacks->calls.rows[node->call].module].interprets;
        if (starting || doings[id] == DOING_MODULES_CODE) continue;
        int64_t live = cell->counts.live_bytes, at_peak = cell->counts.at_peak_bytes;
        /* A spike that happened to set the peak is no part of a rise. */
        if (lasting && !doings[id] && at_peak >= SPIKE_BYTES_LEAST && at_peak / 4 > lasting[id])
            at_peak = lasting[id];
        int64_t *share = doings[id] ? &shares->loaded : &shares->other;
        *share = sane_figure(*share + sane_figure(live > at_peak ? live : at_peak));
    }
    free(lasting);
}

struct import_shares import_shares_of(struct moment *last, const struct timeline *timeline) {
    struct import_shares shares = {0};
    if (!last->profile->trace.script_calls.count) return shares;
    profile_need_stacks(last->profile);
    const struct stacks *stacks = &last->profile->stacks;
    uint8_t *doings = doings_of(stacks);
    bool followed = timeline->history_us.count;
    add_cells(&shares, stacks, doings, moment_cells(last), followed ? &timeline->histories : NULL);
    add_cells(&shares, stacks, doings, &last->snapshot->mapped,
              followed ? &timeline->mapped_histories : NULL);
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

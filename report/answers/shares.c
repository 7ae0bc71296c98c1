#include "report/answers/shares.h"

#include "report/base/progress.h"

/* A cell as it was last seen. */
struct holding {
    uint32_t share;
    int64_t bytes;
    const struct snapshot *seen;
};

struct history {
    struct grouper grouper;
    ARRAY(struct holding) holdings;
    struct map by_cell;
    int64_t total, rest; /* the cells' live bytes, and what they lack of the snapshot's */
};

static void add_change(struct shares *shares, uint32_t share, int64_t bytes) {
    if (bytes) *array_add(&shares->changes) = (struct share_change){share, bytes};
}

static void hold(struct shares *shares, struct history *history, struct holding *holding,
                 struct holding now) {
    history->total = wrapping_add(wrapping_add(history->total, holding->bytes, -1), now.bytes, 1);
    if (holding->share != now.share) {
        add_change(shares, holding->share, wrapping_add(0, holding->bytes, -1));
        holding->bytes = 0;
    }
    add_change(shares, now.share, wrapping_add(now.bytes, holding->bytes, -1));
    *holding = now;
}

/* The cell's share, which is added with no counts if the moment had none of it. */
static uint32_t share_of(struct shares *shares, struct grouper *grouper, struct cell cell) {
    cell.counts = (struct counts){0};
    const struct row *share = grouper_add(grouper, &shares->table, &cell, 1);
    return (uint32_t)(share - shares->table.rows);
}

/* A snapshot that amends the one before it needs only its own rows read. */
static void follow(struct shares *shares, struct history *history, const struct snapshot *snapshot,
                   bool amends_previous) {
    struct grouper *grouper = &history->grouper;
    struct profile *profile = grouper->profile;
    struct snapshot source = *snapshot;
    if (amends_previous) source.base = -1;
    struct cells cells = {0};
    cells_load(&cells, &profile->trace, &profile->stacks, &source, &profile->limits);
    array_each (cell, &cells)
        hold(shares, history, array_keyed(&history->holdings, &history->by_cell, cell->id),
             (struct holding){share_of(shares, grouper, *cell), cell->counts.live_bytes, snapshot});
    free(cells.rows);
    if (!amends_previous)
        array_each (holding, &history->holdings)
            if (holding->seen != snapshot)
                hold(shares, history, holding, (struct holding){.share = holding->share});

    int64_t rest = wrapping_add(snapshot->heap.live_bytes, history->total, -1);
    if (rest == history->rest) return;
    const struct row *share =
        grouper_add_rest(grouper, &shares->table, snapshot, (struct counts){0}, 1);
    add_change(shares, (uint32_t)(share - shares->table.rows),
               wrapping_add(rest, history->rest, -1));
    history->rest = rest;
}

void shares_make(struct shares *shares, struct moment *moment) {
    *shares = (struct shares){0};
    array_reach(&shares->tree.branches, 1);
    struct query query = {.keys = KEY(BY_TAG) | KEY(BY_THREAD) | KEY(BY_SITE) | KEY(BY_PATH),
                          .threads = THREADS_FOLDED,
                          .tree = &shares->tree};
    query_add(&shares->table, &query, moment, 1);
    moment_free(moment);

    const struct trace *trace = &moment->profile->trace;
    struct history history = {.grouper = grouper_open(&query, moment)};
    const struct snapshot *first = trace->snapshots.rows;
    array_each (snapshot, &trace->snapshots) {
        progress_show("following snapshots", (size_t)(snapshot - first), trace->snapshots.count);
        threads_add(&history.grouper.threads, snapshot);
        follow(shares, &history, snapshot, snapshot > first && snapshot->base == snapshot[-1].seq);
        *array_add(&shares->change_ends) = shares->changes.count;
    }
    grouper_close(&history.grouper);
    free(history.holdings.rows);
    map_free(&history.by_cell);
}

void shares_free(struct shares *shares) {
    table_free(&shares->table);
    call_tree_free(&shares->tree);
    free(shares->changes.rows);
    free(shares->change_ends.rows);
}

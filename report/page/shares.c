#include "report/page/shares.h"

#include "report/analysis/retag.h"
#include "report/analysis/sites.h"
#include "report/base/progress.h"

static const char unattributed[] = "(unattributed)";

static uint32_t row_index(const struct table *table, const struct row *row) {
    return (uint32_t)(row - table->rows);
}

static uint32_t named_index(struct table *table, const char *name) {
    const struct row *row = table_add_named(table, name, &(struct counts){0});
    return row_index(table, row);
}

/* The first sight of a thread decides its row. */
static void note_thread(struct shares *shares, const struct tally *thread) {
    uint32_t *slot = map_slot(&shares->thread_rows, (uint32_t)thread->id);
    if (*slot) return;
    struct row row = {.key = thread->finished ? key_join(0, (uintptr_t)thread->name)
                                              : key_join(1, (uint64_t)thread->id),
                      .tally = *thread};
    size_t before = shares->threads.count;
    struct row *merged = table_add(&shares->threads, &row, 1);
    if (shares->threads.count == before) {
        merged->tally.count = wrapping_add(merged->tally.count, thread->count, 1);
        merged->tally.tid = 0;
    }
    *slot = row_index(&shares->threads, merged) + 1;
}

static uint32_t share_index(struct shares *shares, struct share share) {
    uint64_t key = key_join(key_join(0, (uint64_t)share.branch << 32 | share.site),
                            (uint64_t)share.tag << 32 | share.thread);
    uint32_t *slot = map_slot(&shares->index, key);
    if (!*slot) {
        *array_add(shares) = share;
        *slot = (uint32_t)shares->count;
    }
    return *slot - 1;
}

static uint32_t share_of(struct shares *shares, const struct cell *cell) {
    struct profile *profile = shares->tree.profile;
    const char *tag = profile->retagger ? retagger_tag(profile->retagger, cell)
                                        : trace_tag_name(&profile->trace, cell->tag);
    uint32_t thread = map_get(&shares->thread_rows, cell->thread);
    return share_index(
        shares,
        (struct share){
            .branch = call_tree_branch(&shares->tree, cell->node),
            .site = places_add(&shares->sites, site_of(profile->sites, cell->node), true),
            .tag = named_index(&shares->tags, tag ? tag : name_of(unattributed)),
            .thread = thread ? thread - 1 : named_index(&shares->threads, name_of(unattributed))});
}

static uint32_t unattributed_share(struct shares *shares) {
    static const struct place nowhere = {.function = unattributed, .module = ""};
    limits_add(&shares->tree.profile->limits, "rows_missing",
               "the stacks of some snapshots don't add up to their totals; the rest is %s",
               unattributed);
    return share_index(
        shares, (struct share){.site = places_add(&shares->sites, &nowhere, true),
                               .tag = named_index(&shares->tags, name_of(unattributed)),
                               .thread = named_index(&shares->threads, name_of(unattributed))});
}

static void count_moment(struct shares *shares, struct moment *moment) {
    struct counts rest = moment->heap;
    const struct cells *cells = moment_cells(moment);
    array_each (cell, cells) {
        progress_show("naming calls", (size_t)(cell - cells->rows), cells->count);
        uint32_t share = share_of(shares, cell);
        counts_add(&shares->rows[share].counts, &cell->counts, 1);
        counts_add(&rest, &cell->counts, -1);
    }
    moment_free(moment);
    if (!rest.live_bytes && !rest.allocs && !rest.alloc_bytes && !rest.at_peak_bytes) return;
    uint32_t share = unattributed_share(shares);
    counts_add(&shares->rows[share].counts, &rest, 1);
}

/* A cell as it was last seen. */
struct holding {
    uint32_t share;
    int64_t bytes;
    const struct snapshot *seen;
};

struct history {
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

/* A snapshot that amends the one before it needs only its own rows read. */
static void follow(struct shares *shares, struct history *history, const struct snapshot *snapshot,
                   bool amends_previous) {
    struct profile *profile = shares->tree.profile;
    struct snapshot source = *snapshot;
    if (amends_previous) source.base = -1;
    struct cells cells = {0};
    cells_load(&cells, &profile->trace, &profile->stacks, &source, &profile->limits);
    array_each (cell, &cells) {
        uint32_t *slot = map_slot(&history->by_cell, cell->id);
        if (!*slot) array_reach(&history->holdings, *slot = (uint32_t)history->holdings.count + 1);
        hold(shares, history, &history->holdings.rows[*slot - 1],
             (struct holding){share_of(shares, cell), cell->counts.live_bytes, snapshot});
    }
    free(cells.rows);
    if (!amends_previous)
        array_each (holding, &history->holdings)
            if (holding->seen != snapshot)
                hold(shares, history, holding, (struct holding){.share = holding->share});

    int64_t rest = wrapping_add(snapshot->heap.live_bytes, history->total, -1);
    if (rest != history->rest)
        add_change(shares, unattributed_share(shares), wrapping_add(rest, history->rest, -1));
    history->rest = rest;
}

void shares_make(struct shares *shares, struct summary *summary) {
    struct profile *profile = summary->moment.profile;
    *shares = (struct shares){0};
    call_tree_open(&shares->tree, profile);
    array_each (thread, &summary->tables[BY_THREAD])
        if (thread->tally.name != name_of(unattributed)) note_thread(shares, &thread->tally);
    count_moment(shares, &summary->moment);

    struct history history = {0};
    const struct snapshot *first = profile->trace.snapshots.rows;
    array_each (snapshot, &profile->trace.snapshots) {
        progress_show("following snapshots", (size_t)(snapshot - first),
                      profile->trace.snapshots.count);
        array_each (thread, &snapshot->threads) note_thread(shares, thread);
        follow(shares, &history, snapshot, snapshot > first && snapshot->base == snapshot[-1].seq);
        *array_add(&shares->change_ends) = shares->changes.count;
    }
    free(history.holdings.rows);
    map_free(&history.by_cell);
}

void shares_free(struct shares *shares) {
    free(shares->rows);
    call_tree_close(&shares->tree);
    places_free(&shares->sites);
    table_free(&shares->tags);
    table_free(&shares->threads);
    free(shares->changes.rows);
    free(shares->change_ends.rows);
    map_free(&shares->index);
    map_free(&shares->thread_rows);
}

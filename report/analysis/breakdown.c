#include "report/analysis/breakdown.h"

#include <string.h>

#include "report/analysis/retag.h"
#include "report/analysis/sites.h"
#include "report/base/progress.h"

enum { PROGRESS_STEP = 256 };

/* Addresses and lines differ between two builds or runs, so those are compared by name. */
enum match { MATCH_EXACT, MATCH_NAME };

static void add_tallies(struct table *table, const struct moment *moment,
                        const struct snapshot *source, enum grouping grouping) {
    array_each (tally, grouping == BY_TAG ? &source->tags : &source->threads) {
        struct row row = {.tally = *tally};
        row.key = grouping == BY_TAG ? (uintptr_t)tally->name : (uint64_t)tally->id;
        row.tally.counts = moment_share(moment, source, tally->counts);
        table_add(table, &row, 1);
    }
}

static void add_retagged(struct table *table, struct moment *moment) {
    const struct cells *cells = moment_cells(moment);
    array_each (cell, cells)
        table_add_named(table, retagger_tag(moment->profile->retagger, cell), &cell->counts);
}

static uint64_t matching_key(const struct place *site, enum match match) {
    return match == MATCH_NAME ? key_join(0, (uintptr_t)site->function) : site_key(site);
}

/* A key for each node, the same for any two whose calls are. */
static uint64_t *stack_keys(const struct profile *profile, enum match match) {
    const struct stacks *stacks = &profile->stacks;
    uint64_t *keys = xcalloc(stacks->nodes.count, sizeof *keys);
    for (size_t i = 1; i < stacks->nodes.count; i++) {
        const struct node *node = &stacks->nodes.rows[i];
        const struct call *call = &stacks->calls.rows[node->call];
        const char *name = match == MATCH_NAME
                               ? symbols_function(profile->symbols, node->call)->function
                               : stacks->modules.rows[call->module].path;
        keys[i] = key_join(keys[node->parent], (uintptr_t)name);
        if (match == MATCH_EXACT) keys[i] = key_join(keys[i], call->address);
    }
    return keys;
}

static void add_stacks(struct table *table, struct moment *moment, enum grouping grouping,
                       enum match match) {
    const struct cells *cells = moment_cells(moment);
    uint64_t *keys = grouping == BY_STACK ? stack_keys(moment->profile, match) : NULL;
    for (size_t i = 0; i < cells->count; i++) {
        if (i % PROGRESS_STEP == 0) progress_show("naming sites", i, cells->count);
        const struct cell *cell = &cells->rows[i];
        const struct place *site = site_of(moment->profile->sites, cell->node);
        struct row row = {.key = keys ? keys[cell->node] : matching_key(site, match),
                          .tally = {.name = site->function, .counts = cell->counts},
                          .place = site,
                          .profile = moment->profile,
                          .node = cell->node};
        struct row *merged = table_add(table, &row, 1);
        merged->several_lines |= merged->place->line != site->line;
    }
    free(keys);
}

/* Where lines were lost, what the rows lack of the heap gets a row of its own. */
static void add_remainder(struct table *table, const struct moment *moment) {
    struct counts rest = moment->heap;
    struct counts sum = table_sum(table, 0);
    counts_add(&rest, &sum, -1);
    if (!rest.live_bytes && !rest.allocs && !rest.alloc_bytes && !rest.at_peak_bytes) return;
    table_add_named(table, name_of("(unattributed)"), &rest);
    limits_add(&moment->profile->limits, "rows_missing",
               "the rows of snapshot %lld don't add up to its totals; the rest is (unattributed)",
               (long long)moment->snapshot->seq);
}

static struct table group(struct moment *moment, enum grouping grouping, enum match match) {
    struct table table = {0};
    if (grouping == BY_SITE || grouping == BY_STACK) {
        add_stacks(&table, moment, grouping, match);
    } else if (grouping == BY_TAG && moment->profile->rules) {
        add_retagged(&table, moment);
    } else {
        add_tallies(&table, moment, moment->snapshot, grouping);
        if (moment->peak != moment->snapshot) add_tallies(&table, moment, moment->peak, grouping);
    }
    add_remainder(&table, moment);
    return table;
}

struct table breakdown(struct moment *moment, enum grouping grouping) {
    return group(moment, grouping, MATCH_EXACT);
}

static uint64_t folded_key(const struct row *thread) {
    return thread->tally.finished ? key_join(0, (uintptr_t)thread->tally.name) : thread->key;
}

static struct table fold(const struct table *threads, enum match match) {
    struct table folded = {0};
    array_each (thread, threads) {
        struct row row = *thread;
        row.key = match == MATCH_NAME ? (uintptr_t)row.tally.name : folded_key(thread);
        size_t before = folded.count;
        struct tally *merged = &table_add(&folded, &row, 1)->tally;
        if (folded.count == before) merged->count = wrapping_add(merged->count, row.tally.count, 1);
        if (folded.count == before || match == MATCH_NAME) merged->tid = 0;
        if (match == MATCH_NAME) merged->finished = false;
    }
    return folded;
}

struct table threads_folded(const struct table *threads) {
    return fold(threads, MATCH_EXACT);
}

/* A thread may have been renamed, or have finished, since the earlier moment. It is taken from the
 * row that it has at the later one. */
static void follow_threads(struct table *earlier, const struct table *later) {
    array_each (thread, earlier) {
        const struct row *now = table_find(later, thread->key);
        if (now) thread->tally.name = now->tally.name;
        thread->tally.finished = !now || now->tally.finished;
    }
}

static void fold_in_place(struct table *threads, enum match match) {
    struct table folded = fold(threads, match);
    table_free(threads);
    *threads = folded;
}

static void drop_unchanged(struct table *table) {
    static const struct counts none;
    size_t kept = 0;
    array_each (row, table)
        if (memcmp(&row->tally.counts, &none, sizeof none) != 0) table->rows[kept++] = *row;
    table->count = kept;
    map_free(&table->index);
}

struct table breakdown_change(struct moment *from, struct moment *to, enum grouping grouping) {
    enum match match = from->profile == to->profile ? MATCH_EXACT : MATCH_NAME;
    struct table earlier = group(from, grouping, match);
    struct table change = group(to, grouping, match);
    if (grouping == BY_THREAD) {
        if (match == MATCH_EXACT) follow_threads(&earlier, &change);
        fold_in_place(&earlier, match);
        fold_in_place(&change, match);
    }
    array_each (row, &earlier) table_add(&change, row, -1);
    table_free(&earlier);
    drop_unchanged(&change);
    return change;
}

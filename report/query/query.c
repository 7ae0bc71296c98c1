#include "report/query/query.h"

#include "report/base/progress.h"
#include "report/query/retag.h"

enum { PROGRESS_STEP = 256 };

struct grouper grouper_open(const struct query *query, const struct moment *moment) {
    struct grouper grouper = {.query = *query,
                              .profile = moment->profile,
                              .process = trace_key(&moment->profile->trace.header)};
    grouper.threads =
        threads_at(&moment->profile->trace, query->threads_at ?: moment->snapshot, query->threads);
    threads_add(&grouper.threads, moment->snapshot);
    threads_add(&grouper.threads, moment->peak);
    return grouper;
}

void grouper_close(struct grouper *grouper) {
    threads_free(&grouper->threads);
    free(grouper->stack_keys);
    free(grouper->branches);
}

static bool filters_by(const struct query *query, enum grouping grouping) {
    return query->named[grouping] || query->keyed[grouping];
}

static bool passes(struct grouper *grouper, const struct item *item) {
    const struct query *query = &grouper->query;
    bool has_any = !query->with_any;
    for (enum counter id = 0; id < COUNTER_COUNT && !has_any; id++)
        has_any = (query->with_any >> id & 1) && item->cell.counts.of[id];
    for (enum grouping by = 0; has_any && by < GROUPING_COUNT; by++) {
        if (!filters_by(query, by)) continue;
        struct row row;
        uint64_t key = key_join(0, grouping_identify(by, grouper, item, &row));
        if (query->named[by] ? row.name != query->named[by] : key != query->keyed[by]) return false;
    }
    return has_any;
}

static struct row *add_item(struct grouper *grouper, struct table *table, const struct item *item,
                            int sign) {
    if (!passes(grouper, item)) return NULL;
    struct row row = {.counts = item->cell.counts, .first_process = grouper->process};
    for (enum grouping by = 0; by < GROUPING_COUNT; by++)
        if (grouper->query.keys & KEY(by))
            row.key = key_join(row.key, grouping_identify(by, grouper, item, &row));
    size_t before = table->count;
    struct row *merged = table_add(table, &row, sign);
    if (table->count > before && (grouper->query.keys & KEY(BY_STACK)))
        grouper->profile->cited = true;
    if (row.site && merged->site && merged->first_process == grouper->process)
        merged->several_lines |= merged->site->line != row.site->line;
    if (grouper->query.threads == THREADS_BY_NAME && sign > 0 && table->count == before &&
        merged->last_process != grouper->process)
        merged->thread.count = wrapping_add(merged->thread.count, row.thread.count, 1);
    merged->last_process = grouper->process;
    if ((row.counts.live_bytes || row.counts.left_bytes) &&
        merged->last_holder != grouper->process) {
        merged->last_holder = grouper->process;
        merged->holders += (uint32_t)grouper->profile->trace.header.pruned ?: 1;
        if (row.counts.live_bytes)
            merged->live_holders += (uint32_t)grouper->profile->trace.header.pruned ?: 1;
    }
    return merged;
}

struct row *grouper_add(struct grouper *grouper, struct table *table, const struct cell *cell,
                        int sign) {
    struct profile *profile = grouper->profile;
    profile_need_stacks(profile);
    struct item item = {.cell = *cell};
    if (cell->node >= profile->stacks.nodes.count) item.cell.node = 0;
    if (grouper->query.of_mappings && !cell->thread) item.stackless = name_of("(inherited)");
    item.tag = profile->retagger ? retagger_tag(profile->retagger, &item.cell)
                                 : trace_tag_name(&profile->trace, cell->tag);
    return add_item(grouper, table, &item, sign);
}

struct row *grouper_add_rest(struct grouper *grouper, struct table *table,
                             const struct snapshot *snapshot, struct counts rest, int sign) {
    limits_add(&grouper->profile->limits, LIMIT_ROWS_MISSING,
               "the rows of snapshot %lld don't add up to its totals; the rest is " UNATTRIBUTED,
               (long long)snapshot->seq);
    struct item item = {.cell = {.thread = UINT32_MAX, .counts = rest},
                        .stackless = name_of(UNATTRIBUTED)};
    return add_item(grouper, table, &item, sign);
}

/* Each of these two gives the sum of all that it saw, whether or not that passed the filters. */

static struct counts add_cells(struct grouper *grouper, struct table *table,
                               const struct cells *cells, int sign) {
    struct counts sum = {0};
    for (size_t i = 0; i < cells->count; i++) {
        if (i % PROGRESS_STEP == 0) progress_show("naming sites", i, cells->count);
        grouper_add(grouper, table, &cells->rows[i], sign);
        counts_add(&sum, &cells->rows[i].counts, 1);
    }
    return sum;
}

static struct counts add_tallies(struct grouper *grouper, struct table *table,
                                 const struct moment *moment, bool of_tags, int sign) {
    struct counts sum = {0};
    const struct snapshot *sources[] = {moment->snapshot, moment->peak};
    for (size_t i = 0; i < (moment->peak == moment->snapshot ? 1U : 2U); i++) {
        array_each (tally, of_tags ? &sources[i]->tags : &sources[i]->threads) {
            struct item item = {.cell = {.thread = (uint32_t)tally->id,
                                         .counts = moment_share(moment, sources[i], tally->counts)},
                                .tag = tally->name};
            add_item(grouper, table, &item, sign);
            counts_add(&sum, &item.cell.counts, 1);
        }
    }
    return sum;
}

/* A snapshot's own sums by tag and by thread answer many queries with no need to read its cells. */
static void add_heap(struct grouper *grouper, struct table *table, struct moment *moment,
                     int sign) {
    unsigned used = grouper->query.keys & ~KEY(BY_PROGRAM);
    for (enum grouping by = 0; by < GROUPING_COUNT; by++)
        if (filters_by(&grouper->query, by)) used |= KEY(by);
    bool tallied = used == KEY(BY_THREAD) || (used == KEY(BY_TAG) && !moment->profile->rules);
    struct counts sum = tallied ? add_tallies(grouper, table, moment, used == KEY(BY_TAG), sign)
                                : add_cells(grouper, table, moment_cells(moment), sign);
    struct counts rest = moment->heap;
    counts_add(&rest, &sum, -1);
    if (rest.live_bytes || rest.left_bytes || rest.allocs || rest.alloc_bytes || rest.at_peak_bytes)
        grouper_add_rest(grouper, table, moment->snapshot, rest, sign);
}

void query_add(struct table *table, const struct query *query, struct moment *moment, int sign) {
    struct grouper grouper = grouper_open(query, moment);
    if (query->of_mappings)
        add_cells(&grouper, table, &moment->snapshot->mapped, sign);
    else
        add_heap(&grouper, table, moment, sign);
    grouper_close(&grouper);
}

struct table query_table(const struct query *query, struct moment *moment) {
    struct table table = {0};
    query_add(&table, query, moment, 1);
    return table;
}

struct table query_change(struct query query, struct moment *from, struct moment *to) {
    /* Ids, addresses and lines differ between two runs or builds. Within one process, a thread that
     * was renamed or has finished must not seem to have handed its memory to another. */
    bool one_process = from->profile == to->profile;
    query.by_function = !one_process;
    query.threads = one_process ? THREADS_FOLDED : THREADS_BY_NAME;
    query.threads_at = one_process ? to->snapshot : NULL;
    struct table change = query_table(&query, to);
    query_add(&change, &query, from, -1);
    table_drop_empty(&change);
    return change;
}

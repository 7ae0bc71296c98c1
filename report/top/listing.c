#include "report/top/listing.h"

#include <string.h>

#include "report/query/query.h"
#include "report/text/tables.h"

static const enum grouping grouping_of[] = {[LIST_TAGS] = BY_TAG,
                                            [LIST_THREADS] = BY_THREAD,
                                            [LIST_SITES] = BY_SITE,
                                            [LIST_STACKS] = BY_STACK};

static struct query query_of(const struct outline *outline) {
    struct query query = {.keys = KEY(grouping_of[outline->list]), .threads = THREADS_FOLDED};
    for (const struct step *step = outline->steps; step < outline->steps + outline->depth; step++) {
        if (step->list == LIST_ENTRIES)
            query.named[BY_SCOPE] = step->line.name;
        else
            query.keyed[grouping_of[step->list]] = step->line.key;
    }
    return query;
}

static struct line line_of(const struct row *row, enum list list) {
    struct line line = {.key = row->key, .name = row->name, .node = row->node};
    if (list == LIST_THREADS) line.note = thread_note(&row->thread);
    if (list == LIST_SITES) line.note = whereabouts(row->site, true);
    return line;
}

static void add_cells(struct listing *listing, struct watch *watch, const struct outline *outline) {
    struct query query = query_of(outline);
    struct grouper grouper = grouper_open(&query, &watch->moment);
    struct table table = {0}; /* its rows are the listing's lines */
    array_each (cell, &watch->moment.cells) {
        const struct row *row = grouper_add(&grouper, &table, cell, 1);
        if (!row) continue;
        if (table.count > listing->count) *array_add(listing) = line_of(row, outline->list);
        const struct counts *now = &cell->counts;
        struct counts before = history_of(&watch->previous, cell->id);
        double *figures = listing->rows[row - table.rows].figures;
        figures[0] = (double)row->counts.live_bytes;
        figures[1] +=
            (double)now->live_bytes - (double)history_of(&watch->first, cell->id).live_bytes;
        figures[2] += watch_rate(watch, now->live_bytes, before.live_bytes);
        figures[3] += watch_rate(watch, now->allocs, before.allocs);
        figures[4] += watch_rate(watch, now->alloc_bytes, before.alloc_bytes);
    }
    table_free(&table);
    grouper_close(&grouper);
}

static void add_entries(struct listing *listing, const struct watch *watch) {
    struct entries earlier = {0};
    struct map by_key = {0};
    array_each (entry, &watch->previous_timing.entries)
        *array_keyed(&earlier, &by_key, entry_key(entry)) = *entry;
    array_each (entry, &watch->timing.entries) {
        const struct entry *before = array_keyed(&earlier, &by_key, entry_key(entry));
        const char *detail = *entry->scope ? entry->scope : entry->class_name;
        *array_add(listing) = (struct line){
            .key = entry_key(entry),
            .name = entry->name,
            .note = *detail ? name_printf("%s, %s", entry->kind_name, detail) : entry->kind_name,
            .in_instructions = entry->in_instructions,
            .figures = {watch_rate(watch, entry->total, before->total), (double)entry->p99,
                        watch_rate(watch, entry->live_bytes, before->live_bytes),
                        watch_rate(watch, entry->allocs, before->allocs),
                        watch_rate(watch, entry->count, before->count)}};
    }
    free(earlier.rows);
    map_free(&by_key);
}

static void add_calls(struct listing *listing, struct profile *profile, uint32_t node) {
    struct stack_walk walk = {.profile = profile, .node = node, .calls_left = SIZE_MAX};
    for (uint64_t key = 0; node < profile->stacks.nodes.count && stack_next(&walk); key++)
        *array_add(listing) =
            (struct line){.key = key, .name = walk.place->function, .note = call_note(walk.place)};
}

static int in_order(const void *left, const void *right, void *context) {
    const struct outline *outline = context;
    const struct line *a = outline->reversed ? right : left;
    const struct line *b = outline->reversed ? left : right;
    int order = outline->sort == SORT_BY_NAME
                    ? strcmp(a->name, b->name)
                    : ORDER(b->figures[outline->sort], a->figures[outline->sort]);
    for (size_t i = 0; i < COLUMN_COUNT && !order; i++) order = ORDER(b->figures[i], a->figures[i]);
    if (!order && a->name != b->name) order = strcmp(a->name, b->name);
    return order ? order : ORDER(a->key, b->key);
}

struct listing listing_of(struct watch *watch, const struct outline *outline) {
    struct listing listing = {0};
    if (outline->list == LIST_CALLS)
        add_calls(&listing, watch->profile, outline->steps[outline->depth - 1].line.node);
    else if (outline->list == LIST_ENTRIES)
        add_entries(&listing, watch);
    else
        add_cells(&listing, watch, outline);
    if (listing.count && outline->list != LIST_CALLS)
        qsort_r(listing.rows, listing.count, sizeof(struct line), in_order, (void *)outline);
    return listing;
}

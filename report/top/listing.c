#include "report/top/listing.h"

#include <string.h>

#include "report/query/query.h"
#include "report/text/tables.h"

static const enum grouping grouping_of[] = {[LIST_TAGS] = BY_TAG,
                                            [LIST_THREADS] = BY_THREAD,
                                            [LIST_SITES] = BY_SITE,
                                            [LIST_PROCESSES] = BY_PROCESS,
                                            [LIST_STACKS] = BY_STACK};

static struct query query_of(const struct watch *watch, const struct outline *outline) {
    struct query query = {.keys = KEY(grouping_of[outline->list]),
                          .threads = watch->several ? THREADS_BY_NAME : THREADS_FOLDED};
    for (const struct step *step = outline->steps; step < outline->steps + outline->depth; step++) {
        if (step->list == LIST_ENTRIES)
            query.named[BY_SCOPE] = step->line.name;
        else
            query.keyed[grouping_of[step->list]] = step->line.key;
    }
    return query;
}

static struct line line_of(const struct row *row, enum list list, const struct watched *process) {
    struct line line = {
        .key = row->key, .name = row->name, .process = row->first_process, .node = row->node};
    if (list == LIST_SITES) line.note = whereabouts(row->site, true);
    if (list == LIST_PROCESSES)
        line.note = name_printf("pid %lld%s", (long long)process->profile->trace.header.pid,
                                process->ended ? ", ended" : "");
    return line;
}

/* The table's rows are the listing's lines. */
static void add_cells(struct listing *listing, struct table *table, const struct watch *watch,
                      const struct watched *process, const struct outline *outline) {
    struct query query = query_of(watch, outline);
    struct grouper grouper = grouper_open(&query, &process->moment);
    array_each (cell, &process->moment.cells) {
        const struct row *row = grouper_add(&grouper, table, cell, 1);
        if (!row) continue;
        if (table->count > listing->count)
            *array_add(listing) = line_of(row, outline->list, process);
        const struct counts *now = &cell->counts;
        struct counts before = history_of(&process->previous, cell->id);
        double *figures = listing->rows[row - table->rows].figures;
        figures[0] = (double)row->counts.live_bytes;
        figures[1] +=
            (double)now->live_bytes - (double)history_of(&process->first, cell->id).live_bytes;
        figures[2] += watch_rate(watch, now->live_bytes, before.live_bytes);
        figures[3] += watch_rate(watch, now->allocs, before.allocs);
        figures[4] += watch_rate(watch, now->alloc_bytes, before.alloc_bytes);
    }
    grouper_close(&grouper);
}

static void add_heap(struct listing *listing, const struct watch *watch,
                     const struct outline *outline) {
    struct table table = {0};
    array_each (process, &watch->processes) add_cells(listing, &table, watch, *process, outline);
    for (size_t i = 0; outline->list == LIST_THREADS && i < table.count; i++)
        listing->rows[i].note = thread_note(&table.rows[i].thread);
    table_free(&table);
}

/* `sign` is 1 for a process's entries now, and -1 for those at the previous reading. */
static void add_totals(struct listing *listing, const struct map *positions,
                       const struct watch *watch, const struct entries *entries, int sign) {
    array_each (entry, entries) {
        uint32_t position = map_get(positions, entry_key(entry));
        const int64_t totals[COLUMN_COUNT] = {entry->total, 0, entry->live_bytes, entry->allocs,
                                              entry->count};
        for (size_t i = 0; position && i < COLUMN_COUNT; i++)
            if (i != P99_COLUMN && watch->seconds > 0)
                listing->rows[position - 1].figures[i] += sign * (double)totals[i];
    }
}

static void add_entries(struct listing *listing, const struct watch *watch) {
    struct map positions = {0};
    array_each (entry, &watch->timing.entries) {
        const char *detail = *entry->scope ? entry->scope : entry->class_name;
        if (entry->partial) detail = name_printf("%s, partly timed", detail);
        *array_keyed(listing, &positions, entry_key(entry)) = (struct line){
            .key = entry_key(entry),
            .name = entry->name,
            .note = *detail ? name_printf("%s, %s", entry->kind_name, detail) : entry->kind_name,
            .in_instructions = entry->in_instructions,
            .has_untimed = entry->untimed,
            .sight = entry->partial ? SIGHT_PARTIAL : SIGHT_WHOLE,
            .figures[P99_COLUMN] = entry_is_untimed(entry) ? COST_UNKNOWN : (double)entry->p99};
    }
    array_each (process, &watch->processes) {
        add_totals(listing, &positions, watch, &(*process)->timing.entries, 1);
        add_totals(listing, &positions, watch, &(*process)->previous_timing.entries, -1);
    }
    array_each (line, listing) {
        for (size_t i = 0; watch->seconds > 0 && i < COLUMN_COUNT; i++)
            if (i != P99_COLUMN) line->figures[i] /= watch->seconds;
        /* Calls that added no cost were only counted. */
        if (line->has_untimed && line->figures[0] == 0 && line->figures[4] > 0)
            line->figures[0] = COST_UNKNOWN;
    }
    map_free(&positions);
}

static void add_named_totals(struct listing *listing, const struct map *positions,
                             const struct record_summary *requests, double per_second) {
    array_each (named, &requests->names) {
        uint32_t position = map_get(positions, (uintptr_t)named->times.name);
        if (!position) continue;
        double *figures = listing->rows[position - 1].figures;
        figures[2] += per_second * (double)named->live_bytes;
        figures[4] += per_second * (double)named->times.count;
    }
}

static void add_requests(struct listing *listing, const struct watch *watch) {
    struct map positions = {0};
    array_each (named, &watch->timing.requests.names)
        *array_keyed(listing, &positions, (uintptr_t)named->times.name) = (struct line){
            .key = (uintptr_t)named->times.name,
            .name = named->times.name,
            .sight = named->sight,
            .figures = {1e3 * (double)named->times.p50_us,
                        1e3 * (double)named->times.p99_us, [3] = (double)named->live_bytes}};
    double per_second = watch_rate(watch, 1, 0);
    array_each (process, &watch->processes) {
        add_named_totals(listing, &positions, &(*process)->timing.requests, per_second);
        add_named_totals(listing, &positions, &(*process)->previous_timing.requests, -per_second);
    }
    map_free(&positions);
}

static void add_calls(struct listing *listing, const struct watch *watch,
                      const struct line *stack) {
    struct profile *profile = watch_profile(watch, stack->process);
    if (!profile || stack->node >= profile->stacks.nodes.count) return;
    struct stack_walk walk = {.profile = profile, .node = stack->node, .calls_left = SIZE_MAX};
    for (uint64_t key = 0; stack_next(&walk); key++)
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
        add_calls(&listing, watch, &outline->steps[outline->depth - 1].line);
    else if (outline->list == LIST_ENTRIES)
        add_entries(&listing, watch);
    else if (outline->list == LIST_REQUESTS)
        add_requests(&listing, watch);
    else
        add_heap(&listing, watch, outline);
    if (listing.count && outline->list != LIST_CALLS)
        qsort_r(listing.rows, listing.count, sizeof(struct line), in_order, (void *)outline);
    return listing;
}

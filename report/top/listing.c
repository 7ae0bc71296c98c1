#include "report/top/listing.h"

#include <string.h>

#include "report/analysis/narrow.h"
#include "report/analysis/sites.h"
#include "report/render/tables.h"

struct builder {
    struct watch *watch;
    struct table threads;
    struct listing listing;
    struct map index;
};

/* The line of a list that a cell belongs to, with no figures. */
static struct line line_of(struct builder *builder, enum list list, const struct cell *cell,
                           bool with_note) {
    struct profile *profile = builder->watch->profile;
    struct line line = {.node = cell->node};
    if (list == LIST_TAGS || list == LIST_ENTRIES) {
        line.name = list == LIST_TAGS ? cell_tag(profile, cell)
                                      : trace_tag_name(&profile->trace, cell->scope_tag);
        line.key = (uintptr_t)line.name;
    } else if (list == LIST_THREADS) {
        const struct row *thread = table_find(&builder->threads, cell->thread);
        bool finished = !thread || thread->tally.finished;
        line.name = thread ? thread->tally.name : name_of("(unattributed)");
        line.key = finished ? (uintptr_t)line.name : cell->thread;
        if (with_note) line.note = finished ? "finished" : thread_note(&thread->tally);
    } else {
        const struct place *site = site_of(profile->sites, cell->node);
        line.name = site->function;
        line.key = key_join(key_join(0, (uintptr_t)site->function), (uintptr_t)site->file);
        line.key = list == LIST_STACKS ? cell->node : key_join(line.key, (uint64_t)site->line);
        if (with_note && list == LIST_SITES) line.note = whereabouts(site, true);
    }
    return line;
}

static bool is_under(struct builder *builder, const struct query *query, const struct cell *cell) {
    for (const struct step *step = query->steps; step < query->steps + query->depth; step++) {
        struct line line = line_of(builder, step->list, cell, false);
        if (step->list == LIST_ENTRIES ? line.name != step->line.name : line.key != step->line.key)
            return false;
    }
    return true;
}

static void add_cells(struct builder *builder, const struct query *query) {
    struct watch *watch = builder->watch;
    builder->threads = breakdown(&watch->moment, BY_THREAD);
    array_each (cell, &watch->moment.cells) {
        if (!is_under(builder, query, cell)) continue;
        uint32_t *slot = map_slot(&builder->index, line_of(builder, query->list, cell, false).key);
        if (!*slot) {
            *array_add(&builder->listing) = line_of(builder, query->list, cell, true);
            *slot = (uint32_t)builder->listing.count;
        }
        const struct counts *now = &cell->counts;
        struct counts before = history_of(&watch->previous, cell->id);
        double *figures = builder->listing.rows[*slot - 1].figures;
        figures[0] += (double)now->live_bytes;
        figures[1] +=
            (double)now->live_bytes - (double)history_of(&watch->first, cell->id).live_bytes;
        figures[2] += watch_rate(watch, now->live_bytes, before.live_bytes);
        figures[3] += watch_rate(watch, now->allocs, before.allocs);
        figures[4] += watch_rate(watch, now->alloc_bytes, before.alloc_bytes);
    }
    table_free(&builder->threads);
}

static uint64_t entry_key(const struct entry *entry) {
    return key_join(key_join(key_join(0, (uintptr_t)entry->kind), (uintptr_t)entry->name),
                    (uintptr_t)entry->scope);
}

static void add_entries(struct builder *builder) {
    const struct watch *watch = builder->watch;
    const struct entry *earlier = watch->previous_timing.entries.rows;
    array_each (entry, &watch->previous_timing.entries)
        *map_slot(&builder->index, entry_key(entry)) = (uint32_t)(entry - earlier) + 1;
    array_each (entry, &watch->timing.entries) {
        uint32_t position = map_get(&builder->index, entry_key(entry));
        struct entry before = position ? earlier[position - 1] : (struct entry){0};
        const char *detail = *entry->scope ? entry->scope : entry->class_name;
        *array_add(&builder->listing) = (struct line){
            .key = entry_key(entry),
            .name = entry->name,
            .note = *detail ? name_printf("%s, %s", entry->kind, detail) : entry->kind,
            .in_instructions = entry->in_instructions,
            .figures = {watch_rate(watch, entry->total, before.total), (double)entry->p99,
                        watch_rate(watch, entry->live_bytes, before.live_bytes),
                        watch_rate(watch, entry->allocs, before.allocs),
                        watch_rate(watch, entry->count, before.count)}};
    }
}

static void add_calls(struct builder *builder, uint32_t node) {
    struct profile *profile = builder->watch->profile;
    const struct node *nodes = profile->stacks.nodes.rows;
    for (; node && node < profile->stacks.nodes.count; node = nodes[node].parent) {
        const struct place *place = symbols_places(profile->symbols, nodes[node].call);
        do {
            const char *note = whereabouts(place, true);
            if (place->inlined) note = name_printf("%s (inlined)", note ? note : "");
            struct line line = {
                .key = builder->listing.count, .name = place->function, .note = note};
            *array_add(&builder->listing) = line;
        } while (place++->inlined);
    }
}

static int in_order(const void *left, const void *right, void *context) {
    const struct query *query = context;
    const struct line *a = query->reversed ? right : left;
    const struct line *b = query->reversed ? left : right;
    int order = query->sort == SORT_BY_NAME
                    ? strcmp(a->name, b->name)
                    : ORDER(b->figures[query->sort], a->figures[query->sort]);
    for (size_t i = 0; i < COLUMN_COUNT && !order; i++) order = ORDER(b->figures[i], a->figures[i]);
    if (!order && a->name != b->name) order = strcmp(a->name, b->name);
    return order ? order : ORDER(a->key, b->key);
}

struct listing listing_of(struct watch *watch, const struct query *query) {
    struct builder builder = {.watch = watch};
    if (query->list == LIST_CALLS)
        add_calls(&builder, query->steps[query->depth - 1].line.node);
    else if (query->list == LIST_ENTRIES)
        add_entries(&builder);
    else
        add_cells(&builder, query);
    map_free(&builder.index);
    if (builder.listing.count && query->list != LIST_CALLS)
        qsort_r(builder.listing.rows, builder.listing.count, sizeof(struct line), in_order,
                (void *)query);
    return builder.listing;
}

#include "report/time/timing.h"

#include <string.h>

/* A reader's line borrows a number that the process may since have used for its own. */
static json_t *line_at(const struct trace *trace, const struct snapshot *snapshot) {
    const struct bulk_line *best = NULL;
    bool readers = snapshot_is(snapshot, "ledger");
    array_each (line, &trace->timings)
        if (line->number <= snapshot->seq &&
            (!best || line->number > best->number || (readers && line->number == best->number)))
            best = line;
    return best ? json_loadb(best->text, best->length, 0, NULL) : NULL;
}

int64_t amount_at(const json_t *object, const char *key) {
    return integer_at(object, key) > 0 ? integer_at(object, key) : 0;
}

static struct entry entry_of(json_t *row) {
    bool instructions = json_object_get(row, "total_instructions");
#define COST(name) amount_at(row, instructions ? name "_instructions" : name "_ns")
    return (struct entry){
        .kind = name_at(row, "kind"),
        .name = name_at(row, "name"),
        .scope = name_at(row, "scope"),
        .class_name = name_at(row, "class"),
        .in_instructions = instructions,
        .total = COST("total"),
        .self = COST("self"),
        .worst = COST("worst"),
        .p50 = COST("p50"),
        .p99 = COST("p99"),
        .count = amount_at(row, "count"),
        .allocs = amount_at(row, "allocs"),
        .alloc_bytes = amount_at(row, "alloc_bytes"),
        .live_bytes = amount_at(row, "live_bytes"),
        .abandoned = amount_at(row, "abandoned"),
        .errors = amount_at(row, "errors"),
        .bytes = amount_at(row, "bytes"),
        .cpu_ns = amount_at(row, "cpu_ns"),
        .row = row,
    };
#undef COST
}

static int by_kind_and_name(const void *a, const void *b) {
    const struct entry *left = a, *right = b;
    return strcmp(left->kind, right->kind)
               ?: strcmp(left->name, right->name)
                      ?: strcmp(left->scope, right->scope)
                             ?: strcmp(left->class_name, right->class_name);
}

static struct spread spread_of(const json_t *row) {
    return (struct spread){.name = name_at(row, "name"),
                           .count = amount_at(row, "count"),
                           .total_us = amount_at(row, "total_us"),
                           .p50_us = amount_at(row, "p50_us"),
                           .p99_us = amount_at(row, "p99_us"),
                           .worst_us = amount_at(row, "worst_us")};
}

static struct record_summary summary_of(const json_t *object) {
    struct record_summary summary = {.whole = spread_of(object),
                                     .dropped = amount_at(object, "dropped"),
                                     .allocs = amount_at(object, "allocs"),
                                     .alloc_bytes = amount_at(object, "alloc_bytes")};
    const json_t *phases = json_object_get(object, "phases");
    for (size_t i = 0; i < json_array_size(phases); i++)
        *array_add(&summary.phases) = spread_of(json_array_get(phases, i));
    return summary;
}

void timing_read_at(struct timing *timing, const struct trace *trace,
                    const struct snapshot *snapshot) {
    json_t *line = line_at(trace, snapshot);
    *timing = (struct timing){.cost = line ? name_at(line, "cost") : name_of("wall"),
                              .frames = summary_of(json_object_get(line, "frames")),
                              .requests = summary_of(json_object_get(line, "requests")),
                              .line = line,
                              .snapshot = snapshot};
    const json_t *rows = json_object_get(line, "entries");
    for (size_t i = 0; i < json_array_size(rows); i++)
        *array_add(&timing->entries) = entry_of(json_array_get(rows, i));
    array_sort(&timing->entries, by_kind_and_name);
}

void timing_read(struct timing *timing, const struct trace *trace) {
    timing_read_at(timing, trace, trace_last(trace));
}

void timing_free(struct timing *timing) {
    free(timing->entries.rows);
    free(timing->frames.phases.rows);
    free(timing->requests.phases.rows);
    json_decref(timing->line);
    *timing = (struct timing){0};
}

bool entry_is(const struct entry *entry, const char *kind) {
    return strcmp(entry->kind, kind) == 0;
}

bool entry_is_chosen(const struct entry *entry) {
    return !entry_is(entry, "hostcall") || strcmp(entry->class_name, "other") == 0;
}

bool timing_has_scopes(const struct timing *timing) {
    array_each (entry, &timing->entries)
        if (entry_is_chosen(entry)) return true;
    return timing->frames.whole.count || timing->requests.whole.count;
}

static int by_total(const void *a, const void *b) {
    return ORDER(((const struct entry *)b)->total, ((const struct entry *)a)->total)
               ?: by_kind_and_name(a, b);
}

struct ranking timing_rank(const struct timing *timing, bool (*wanted)(const struct entry *)) {
    struct ranking ranking = {0};
    array_each (entry, &timing->entries)
        if (wanted(entry)) *array_add(&ranking) = *entry;
    array_sort(&ranking, by_total);
    return ranking;
}

bool entry_tags_blocks(const struct entry *entry) {
    return entry_is(entry, "span") || entry_is(entry, "endpoint") || entry_is(entry, "timer");
}

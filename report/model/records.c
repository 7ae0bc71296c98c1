#include "report/model/records.h"

#include <string.h>

#include "report/base/printable.h"
#include "report/model/keys.h"
#include "tagger/format/time.h"

static int largest_first(const void *left, const void *right) {
    const struct share *a = left, *b = right;
    return ORDER(b->wall_us, a->wall_us) ?: strcmp(a->kind, b->kind);
}

static void read_detail(struct record *record, const json_t *line) {
    record->is_turn = has_amount(line, "work_us");
    record->length_us = record->is_turn ? figure_at(line, "work_us") : record->elapsed_us;
    record->calls_unlisted =
        figure_at(line, "operations_dropped") + figure_at(line, "client_operations_dropped");
    record->net_after_bytes = integer_at(line, "net_after_bytes");
    record->preemptions =
        has_amount(line, "involuntary_switches") ? figure_at(line, "involuntary_switches") : -1;
    record->hostcalls_unknown = json_is_null(json_object_get(line, "hostcall_us"));
    record->period = json_is_true(json_object_get(line, "startup"))  ? "start-up"
                     : json_is_true(json_object_get(line, "warmup")) ? "warm-up"
                                                                     : "";
    const json_t *cause = json_object_get(line, "cause");
    record->cause = (struct cause){.kind = name_at(cause, "kind"),
                                   .name = name_at(cause, "name"),
                                   .peer = name_at(cause, "peer"),
                                   .wall_us = figure_at(cause, "wall_us"),
                                   .node = amount_at(cause, "node")};
    record->cpu_node = amount_at(line, "cpu_node");
    json_each (row, json_object_get(line, "split"))
        *array_add(&record->split) =
            (struct share){name_at(row, "kind"), figure_at(row, "wall_us")};
    array_sort(&record->split, largest_first);
    json_each (row, json_object_get(line, "sites"))
        *array_add(&record->allocations) =
            (struct allocation){.node = amount_at(row, "node"),
                                .allocs = figure_at(row, "allocs"),
                                .bytes = figure_at(row, "alloc_bytes")};
}

/* Takes the line over. */
static struct record record_of(json_t *line) {
    static const char *const lists[PART_LIST_COUNT] = {"spans", "client_operations", "module_loads",
                                                       "operations"};
    struct record record = {
        .kind = name_at(line, "kind"),
        .name = name_at(line, "name"),
        .seq = integer_at(line, "seq"),
        .number = integer_at(line, "number"),
        .tid = integer_at(line, "tid"),
        .start_us = figure_at(line, "start_us"),
        .wall_us = figure_at(line, "wall_us"),
        .hostcall_us = figure_at(line, "hostcall_us"),
        .allocs = amount_at(line, "allocs"),
        .net_bytes = integer_at(line, "net_bytes"),
        .elapsed_us = figure_at(line, has_amount(line, "elapsed_us") ? "elapsed_us" : "wall_us"),
        .cpu_us = has_amount(line, "cpu_us") ? figure_at(line, "cpu_us") : -1,
        .connections = connections_at(line),
        .verbatim = line};
    for (enum part_list list = 0; list < PART_LIST_COUNT; list++)
        json_each (row, json_object_get(line, lists[list]))
            *array_add(&record.parts) = (struct part){.list = list,
                                                      .name = name_at(row, "name"),
                                                      .kind = name_at(row, "kind"),
                                                      .class_name = name_at(row, "class"),
                                                      .start_us = figure_at(row, "start_us"),
                                                      .wall_us = figure_at(row, "wall_us"),
                                                      .verbatim = row};
    read_detail(&record, line);
    return record;
}

static int by_number(const void *a, const void *b) {
    return ORDER(((const struct bulk_line *)a)->number, ((const struct bulk_line *)b)->number);
}

/* Those from `since` up to `end`, in order; some perhaps twice. */
static struct bulk_lines lines_between(const struct bulk_lines *all, int64_t since, int64_t end) {
    struct bulk_lines lines = {0};
    array_each (line, all)
        if (line->number >= since && line->number < end) *array_add(&lines) = *line;
    array_sort(&lines, by_number);
    return lines;
}

struct records records_since(const struct trace *trace, int64_t since, int64_t most) {
    struct timing timing = timing_at(trace, trace_last(trace));
    struct records records = {.end = timing.next_record};
    /* What a running process has streamed since its ledger was read can wait for the next time. */
    bool running = trace->fate == FATE_RUNNING;
    array_each (line, &trace->records)
        if (!running && line->number >= records.end && line->number < INT64_MAX)
            records.end = line->number + 1;
    int64_t until = running ? timing.finished_records : records.end;
    timing_free(&timing);
    if (since > records.end) return (struct records){.next = records.end, .end = records.end};

    struct bulk_lines lines = lines_between(&trace->records, since, until);
    records.next = since;
    array_each (line, &lines) {
        if ((int64_t)records.count >= most) break;
        json_t *record =
            line->number < records.next ? NULL : json_loadb(line->text, line->length, 0, NULL);
        if (!record) continue;
        *array_add(&records) = record_of(record);
        records.next = line->number + 1;
    }
    free(lines.rows);
    if ((int64_t)records.count < most && records.next < until) records.next = until;
    records.dropped = records.next - since - (int64_t)records.count;
    return records;
}

static int slowest_first(const void *left, const void *right) {
    const struct record *a = left, *b = right;
    return ORDER(b->length_us, a->length_us) ?: ORDER(a->seq, b->seq);
}

static void keep_slowest(struct records *records, size_t most) {
    array_sort(records, slowest_first);
    records_keep(records, most);
}

static void add_worst(struct records *all, const struct bulk_lines *lines, const char *kind) {
    struct records found = {0};
    array_each (line, lines) {
        if (line != lines->rows && line->number == line[-1].number) continue;
        json_t *whole = json_loadb(line->text, line->length, 0, NULL);
        json_t *record = json_object_get(whole, "record");
        if (name_at(record, "kind") == kind) *array_add(&found) = record_of(json_incref(record));
        json_decref(whole);
    }
    keep_slowest(&found, WORST_KEPT);
    array_each (record, &found) *array_add(all) = *record;
    free(found.rows);
}

struct records records_worst(const struct trace *trace, const char *kind) {
    struct bulk_lines lines = lines_between(&trace->worst, 0, INT64_MAX);
    struct records worst = {0};
    add_worst(&worst, &lines, name_of(kind ?: "frame"));
    if (!kind) add_worst(&worst, &lines, name_of("request"));
    array_sort(&worst, slowest_first);
    free(lines.rows);
    return worst;
}

/* A search of the worst records and the latest alike. */
struct search {
    const char *kind, *name; /* names; a NULL `name` takes any */
    int64_t end;
    size_t most;
    struct records slowest;
    int64_t matched;
    struct map known; /* the numbers of all that were seen */
};

static void search_lines(struct search *search, const struct bulk_lines *all, const char *key) {
    struct bulk_lines lines = lines_between(all, 0, search->end);
    array_each (line, &lines) {
        size_t seen = search->known.count;
        map_number(&search->known, (uint64_t)line->number);
        if (search->known.count == seen) continue;
        json_t *whole = json_loadb(line->text, line->length, 0, NULL);
        json_t *record = key ? json_object_get(whole, key) : whole;
        bool steady = !json_object_get(record, "startup") && !json_object_get(record, "warmup");
        if (steady && name_at(record, "kind") == search->kind &&
            (!search->name || name_at(record, "name") == search->name)) {
            *array_add(&search->slowest) = record_of(json_incref(record));
            search->matched++;
        }
        json_decref(whole);
        if (search->slowest.count / 2 > search->most) keep_slowest(&search->slowest, search->most);
    }
    free(lines.rows);
}

static struct records search_trace(struct search *search, const struct trace *trace) {
    search_lines(search, &trace->worst, "record");
    search_lines(search, &trace->records, NULL);
    keep_slowest(&search->slowest, search->most);
    return search->slowest;
}

struct records records_worst_before(const struct trace *trace, const char *kind, int64_t end) {
    struct search search = {.kind = name_of(kind), .end = end, .most = WORST_KEPT};
    struct records worst = search_trace(&search, trace);
    worst.dropped = end - (int64_t)search.known.count;
    map_free(&search.known);
    return worst;
}

struct records records_worst_named(const struct trace *trace, const char *name, size_t most,
                                   int64_t *kept) {
    struct search search = {
        .kind = name_of("request"), .name = name_of(name), .end = INT64_MAX, .most = most};
    struct records worst = search_trace(&search, trace);
    *kept = search.matched;
    map_free(&search.known);
    return worst;
}

struct records records_share(const struct records *records) {
    struct records shared = {0};
    array_each (record, records) *array_add(&shared) = record_of(json_incref(record->verbatim));
    return shared;
}

void record_set_process(struct record *record, const struct trace_header *header) {
    record->pid = header->pid;
    record->program = header->program;
    record->process = trace_key(header);
    record->start_unix_us = sane_figure(header->start_unix_us) + record->start_us;
    json_object_set_new(record->verbatim, "pid", json_integer(header->pid));
}

static json_t *name_json(const char *name) {
    return name ? json_string(name) ?: json_string(printable(name)) : NULL;
}

static void store_stack(json_t *object, const char *key, const struct functions *functions) {
    json_t *stack = functions->count ? json_array() : NULL;
    array_each (function, functions) json_array_append_new(stack, name_json(*function));
    if (stack) json_object_set_new(object, key, stack);
}

void record_store_names(struct record *record) {
    json_t *cause = json_object_get(record->verbatim, "cause");
    json_object_del(cause, "node");
    json_object_del(record->verbatim, "cpu_node");
    store_stack(cause, "stack", &record->cause.stack);
    store_stack(record->verbatim, "cpu_stack", &record->cpu_stack);
    if (record->cause.site) json_object_set_new(cause, "site", name_json(record->cause.site));
    if (record->cause.file) {
        json_object_set_new(cause, "file", name_json(record->cause.file));
        json_object_set_new(cause, "line", json_integer(record->cause.line));
    }
    if (!record->allocations.count) return;
    json_t *sites = json_array();
    array_each (at, &record->allocations)
        json_array_append_new(sites, json_pack("{so* so* so* sI sI}", "function",
                                               name_json(at->function), "file", name_json(at->file),
                                               "line", at->file ? json_integer(at->line) : NULL,
                                               "allocs", (json_int_t)at->allocs, "alloc_bytes",
                                               (json_int_t)at->bytes));
    json_object_set_new(record->verbatim, "sites", sites);
}

void records_keep(struct records *records, size_t count) {
    while (records->count > count) {
        struct record *record = &records->rows[--records->count];
        free(record->parts.rows);
        free(record->split.rows);
        free(record->allocations.rows);
        free(record->cause.stack.rows);
        free(record->cpu_stack.rows);
        json_decref(record->verbatim);
    }
}

void records_free(struct records *records) {
    records_keep(records, 0);
    free(records->rows);
}

#include "report/model/timing.h"

#include <string.h>

#include "report/model/keys.h"

const char *const hostcall_split_names[SPLIT_COUNT] = {"classes", "threads", "scopes"};

/* Whether the time of the class's untimed calls is lost. Where a client's commands share one write,
 * the last has the time of all, so nothing is. */
static bool loses_time(const char *class_name) {
    return class_name == name_of(hostcall_class_names[CLASS_MODULE]) ||
           class_name == name_of(hostcall_class_names[CLASS_REDIS]);
}

/* A hostcall that was only counted adds no time, and is in no bucket. A busy call's count may be
 * read ahead of its buckets, so only rows where the two kinds mix go by those: the loader's and
 * hiredis's, which unlike Redis on a socket moves no bytes. */
static int64_t untimed_in(const json_t *row) {
    int64_t count = amount_at(row, "count");
    if (!*name_at(row, "class") || !json_object_get(row, "total_ns")) return 0;
    if (!amount_at(row, "total_ns")) return count;
    const json_t *buckets = json_object_get(row, "histogram");
    if (!buckets || amount_at(row, "bytes") || !loses_time(name_at(row, "class"))) return 0;
    for (size_t i = 1; i < json_array_size(buckets) && count > 0; i += 2)
        count -= figure_in(buckets, i);
    return count;
}

/* Gives entries their `untimed`, which totals have already. */
static json_t *with_untimed(json_t *line) {
    json_each (row, json_object_get(line, "entries"))
        if (!json_object_get(row, "untimed") && untimed_in(row) > 0)
            json_object_set_new(row, "untimed", json_integer(untimed_in(row)));
    return line;
}

/* Unless requests' work can fall outside them, what is kept there is nothing to do with them. */
static json_t *with_outside_if_theirs(json_t *line, const struct snapshot *snapshot) {
    array_each (limit, &snapshot->limits)
        if (limit->id == LIMIT_HTTP_CALLBACKS || limit->id == LIMIT_AFTER_RESPONSE) return line;
    json_object_del(json_object_get(line, "requests"), "outside_bytes");
    return line;
}

/* The last `timing` line up to the snapshot. A snapshot that a reader made from the ledger may
 * share its number with one of the process's own, and the reader's line is then the later of the
 * two. */
json_t *timing_line_at(const struct trace *trace, const struct snapshot *snapshot) {
    const struct bulk_line *best = NULL;
    bool readers = snapshot_is(snapshot, "ledger");
    array_each (line, &trace->timings)
        if (line->number <= snapshot->seq &&
            (!best || line->number > best->number || (readers && line->number == best->number)))
            best = line;
    if (!best) return NULL;
    json_t *line = json_loadb(best->text, best->length, 0, NULL);
    return with_outside_if_theirs(with_untimed(line), snapshot);
}

/* `count` if the name is not in the list. */
static unsigned position_in(const char *const *names, unsigned count, const char *name) {
    unsigned position = 0;
    while (position < count && strcmp(names[position], name) != 0) position++;
    return position;
}

static int64_t cost_at(const json_t *row, const char *key) {
    return json_is_null(json_object_get(row, key)) ? COST_UNKNOWN : amount_at(row, key);
}

struct entry entry_of(json_t *row) {
    bool instructions = json_object_get(row, "total_instructions");
#define COST(name) (instructions ? name "_instructions" : name "_ns")
    return (struct entry){
        .kind = position_in(entry_kind_names, ENTRY_KINDS, name_at(row, "kind")),
        .class = position_in(hostcall_class_names, CLASS_COUNT, name_at(row, "class")),
        .kind_name = name_at(row, "kind"),
        .name = name_at(row, "name"),
        .scope = name_at(row, "scope"),
        .class_name = name_at(row, "class"),
        .in_instructions = instructions,
        .total = amount_at(row, COST("total")),
        .self = amount_at(row, COST("self")),
        .worst = cost_at(row, COST("worst")),
        .p50 = cost_at(row, COST("p50")),
        .p99 = cost_at(row, COST("p99")),
        .count = amount_at(row, "count"),
        .allocs = amount_at(row, "allocs"),
        .alloc_bytes = amount_at(row, "alloc_bytes"),
        .live_bytes = amount_at(row, "live_bytes"),
        .left_bytes = amount_at(row, "left_bytes"),
        .abandoned = amount_at(row, "abandoned"),
        .errors = amount_at(row, "errors"),
        .bytes = amount_at(row, "bytes"),
        .untimed = amount_at(row, "untimed") ?: untimed_in(row),
        .verbatim = row,
    };
#undef COST
}

/* The entry of a row that answers will pass on, where a cost that is unknown must not be 0. */
static struct entry entry_to_show(json_t *row) {
    static const char *const costs[] = {"total_ns", "self_ns", "worst_ns",
                                        "p50_ns",   "p99_ns",  "cpu_ns"};
    json_object_del(row, "histogram");
    struct entry entry = entry_of(row);
    for (size_t i = 0; entry_is_untimed(&entry) && i < COUNT_OF(costs); i++)
        if (json_object_get(row, costs[i])) json_object_set_new(row, costs[i], json_null());
    entry.partial = entry.untimed && !entry_is_untimed(&entry);
    if (entry.partial) json_object_set_new(row, "partial", json_true());
    return entry;
}

static struct hostcall_sum hostcall_sum_of(json_t *row) {
    struct hostcall_sum sum = {entry_to_show(row), name_at(row, "scope"),
                               name_at(row, "scope_kind")};
    sum.calls.kind = ENTRY_HOSTCALL;
    sum.calls.kind_name = name_of(entry_kind_names[ENTRY_HOSTCALL]);
    sum.calls.scope = name_of("");
    return sum;
}

/* A sum has no buckets, so only its entries tell that it may lack some calls' time. */
static void mark_sums_of(struct timing *timing, const struct entry *entry) {
    for (enum hostcall_split split = 0; split < SPLIT_COUNT; split++)
        array_each (sum, &timing->hostcalls[split]) {
            struct entry *calls = &sum->calls;
            if (calls->class != entry->class || entry_is_untimed(calls) ||
                (split == SPLIT_BY_SCOPE && calls->name != entry->name))
                continue;
            calls->partial = true;
            json_object_set_new(calls->verbatim, "partial", json_true());
        }
}

static struct load_sum load_sum_of(json_t *row) {
    return (struct load_sum){.when = name_at(row, "when"),
                             .outcome = name_at(row, "outcome"),
                             .count = amount_at(row, "count"),
                             .total_ns = amount_at(row, "total_ns"),
                             .find_ns = amount_at(row, "find_ns"),
                             .map_ns = amount_at(row, "map_ns"),
                             .link_ns = amount_at(row, "link_ns"),
                             .verbatim = row};
}

struct connections connections_at(const json_t *object) {
    const json_t *totals = json_object_get(object, "connections");
    struct connections connections = {.any = totals != NULL};
    for (enum connection_source source = SOURCE_NEW; source < SOURCE_COUNT; source++)
        connections.from[source] = amount_at(totals, connection_source_names[source]);
    return connections;
}

static struct spread spread_of(const json_t *row) {
    return (struct spread){.name = name_at(row, "name"),
                           .count = amount_at(row, "count"),
                           .total_us = amount_at(row, "total_us"),
                           .p50_us = cost_at(row, "p50_us"),
                           .p99_us = cost_at(row, "p99_us"),
                           .worst_us = cost_at(row, "worst_us")};
}

static struct period period_at(const json_t *object, const char *key) {
    const json_t *row = json_object_get(object, key);
    return (struct period){amount_at(row, "count"), amount_at(row, "total_us"),
                           amount_at(row, "allocs"), amount_at(row, "alloc_bytes")};
}

void sight_mark(json_t *row, enum sight sight) {
    if (sight >= SIGHT_PARTIAL) json_object_set_new(row, "partial", json_true());
    if (sight == SIGHT_UNSURE) json_object_set_new(row, "unsure", json_true());
}

static enum sight sight_of(const json_t *row) {
    if (json_is_true(json_object_get(row, "unsure"))) return SIGHT_UNSURE;
    return json_is_true(json_object_get(row, "partial")) ||
                   amount_at(row, "teardown_bytes") >= TEARDOWN_NOTABLE_BYTES
               ? SIGHT_PARTIAL
               : SIGHT_WHOLE;
}

static struct named_requests named_requests_of(json_t *row) {
    /* Only a sum has this key, and it is no part of an answer. */
    int64_t holders = amount_at(row, "holders");
    json_object_del(row, "holders");
    return (struct named_requests){.times = spread_of(row),
                                   .holders = holders ?: amount_at(row, "count"),
                                   .running_us = amount_at(row, "running_us"),
                                   .allocs = amount_at(row, "allocs"),
                                   .alloc_bytes = amount_at(row, "alloc_bytes"),
                                   .live_bytes = amount_at(row, "live_bytes"),
                                   .left_bytes = amount_at(row, "left_bytes"),
                                   .teardown_bytes = amount_at(row, "teardown_bytes"),
                                   .sight = sight_of(row)};
}

static int slowest_name_first(const void *left, const void *right) {
    const struct spread *a = &((const struct named_requests *)left)->times;
    const struct spread *b = &((const struct named_requests *)right)->times;
    return ORDER(b->p99_us, a->p99_us) ?: strcmp(a->name, b->name);
}

static int oldest_first(const void *left, const void *right) {
    const struct open_request *a = left, *b = right;
    return ORDER(b->age_us, a->age_us) ?: ORDER(a->pid, b->pid) ?: ORDER(a->start_us, b->start_us);
}

/* Older traces have no elapsed times, and nor have frames. */
static void read_requests(struct record_summary *summary, const json_t *object) {
    summary->open = amount_at(object, "open");
    json_each (row, json_object_get(object, "oldest_open"))
        *array_add(&summary->oldest_open) = (struct open_request){
            name_at(row, "name"), amount_at(row, "pid"), figure_at(row, "start_us"),
            has_amount(row, "age_us") ? figure_at(row, "age_us") : COST_UNKNOWN};
    array_sort(&summary->oldest_open, oldest_first);
    summary->elapsed = spread_of(json_object_get(object, "elapsed"));
    if (!summary->elapsed.count) summary->elapsed = summary->whole;
    json_each (row, json_object_get(object, "names"))
        *array_add(&summary->names) = named_requests_of(row);
    array_sort(&summary->names, slowest_name_first);
    summary->outside_bytes = amount_at(object, "outside_bytes");
    json_each (row, json_object_get(object, "programs"))
        *array_add(&summary->programs) = spread_of(row);
}

static struct record_summary summary_of(const json_t *object, const char *kind) {
    struct record_summary summary = {.kind = name_of(kind),
                                     .whole = spread_of(object),
                                     .startup = period_at(object, "startup"),
                                     .warmup = period_at(object, "warmup"),
                                     .dropped = amount_at(object, "dropped"),
                                     .allocs = amount_at(object, "allocs"),
                                     .alloc_bytes = amount_at(object, "alloc_bytes")};
    json_each (row, json_object_get(object, "phases")) *array_add(&summary.phases) = spread_of(row);
    read_requests(&summary, object);
    json_each (id, json_object_get(object, "threads"))
        *array_add(&summary.threads) = json_integer_value(id);
    return summary;
}

struct timing timing_of(json_t *line) {
    bool unfinished = json_object_get(line, "unfinished_record");
    struct timing timing = {
        .cost = position_in(cost_unit_names, COST_UNITS, name_at(line, "cost")) % COST_UNITS,
        .hook_ns = amount_at(line, "hook_ns"),
        .hostcalls_off = json_is_true(json_object_get(line, "hostcalls_off")),
        .next_record = amount_at(line, "next_record"),
        .finished_records = amount_at(line, unfinished ? "unfinished_record" : "next_record"),
        .connections = connections_at(line),
        .frames = summary_of(json_object_get(line, "frames"), "frame"),
        .requests = summary_of(json_object_get(line, "requests"), "request"),
        .line = line};
    json_each (row, json_object_get(line, "entries"))
        *array_add(&timing.entries) = entry_to_show(row);
    array_sort(&timing.entries, entries_by_name);
    const json_t *hostcalls = json_object_get(line, "hostcalls");
    for (enum hostcall_split split = 0; split < SPLIT_COUNT; split++)
        json_each (row, json_object_get(hostcalls, hostcall_split_names[split]))
            *array_add(&timing.hostcalls[split]) = hostcall_sum_of(row);
    array_each (entry, &timing.entries)
        if (entry->untimed && loses_time(entry->class_name)) mark_sums_of(&timing, entry);
    json_each (row, json_object_get(line, "module_loads"))
        *array_add(&timing.loads) = load_sum_of(row);
    return timing;
}

struct timing timing_at(const struct trace *trace, const struct snapshot *snapshot) {
    return timing_of(timing_line_at(trace, snapshot));
}

void timing_free(struct timing *timing) {
    free(timing->entries.rows);
    for (size_t i = 0; i < SPLIT_COUNT; i++) free(timing->hostcalls[i].rows);
    free(timing->loads.rows);
    free(timing->frames.phases.rows);
    free(timing->frames.threads.rows);
    free(timing->frames.names.rows);
    free(timing->frames.programs.rows);
    free(timing->requests.programs.rows);
    free(timing->frames.oldest_open.rows);
    free(timing->requests.oldest_open.rows);
    free(timing->requests.names.rows);
    free(timing->requests.phases.rows);
    free(timing->requests.threads.rows);
    json_decref(timing->line);
    *timing = (struct timing){0};
}

uint64_t entry_key(const struct entry *entry) {
    const char *class = class_has(entry->class, TRAIT_DESCRIPTOR) ? NULL : entry->class_name;
    uint64_t key = key_join(key_join(0, (uintptr_t)entry->kind_name), (uintptr_t) class);
    return key_join(key_join(key, (uintptr_t)entry->name), (uintptr_t)entry->scope);
}

int entries_by_name(const void *left, const void *right) {
    const struct entry *a = left, *b = right;
    return strcmp(a->kind_name, b->kind_name) ?: strcmp(a->name, b->name) ?: strcmp(a->scope, b->scope) ?: strcmp(a->class_name, b->class_name);
}

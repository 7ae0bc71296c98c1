/* Prometheus's text format, with no timestamps, as node_exporter's textfile collector requires.
 * Processes of one program share their series, so that workers that come and go add none. */
#include <string.h>

#include "report/answers/memory.h"
#include "report/answers/time.h"
#include "report/base/printable.h"
#include "report/export/export.h"

enum { THREADS_NAMED = 50 };
enum merge { SUM, LARGEST };

/* The name, how processes merge, how many decimal places a stored figure has, and the help. */
#define HEAP_METRICS(X, of, whose)                                    \
    X(of##_live_bytes, SUM, 0, "Bytes asked for and not freed" whose) \
    X(of##_live_blocks, SUM, 0, "Blocks not freed" whose)             \
    X(of##_allocations_total, SUM, 0, "Allocations made" whose)       \
    X(of##_allocated_bytes_total, SUM, 0, "Bytes asked for, freed or not" whose)
#define RECORD_METRICS(X, kind)                                                       \
    X(kind##s_total, SUM, 0, "How many " #kind "s have ended")                        \
    X(kind##_seconds_total, SUM, 6, "Wall time in " #kind "s")                        \
    X(kind##_allocations_total, SUM, 0, "Allocations made in " #kind "s")             \
    X(kind##_p50_seconds, LARGEST, 6, "The median " #kind ", in the slowest process") \
    X(kind##_p99_seconds, LARGEST, 6, "The p99 " #kind ", in the slowest process")    \
    X(kind##_worst_seconds, LARGEST, 6, "The slowest " #kind)
#define METRICS(X)                                                                          \
    X(processes, SUM, 0, "Process images, by state")                                        \
    X(snapshot_timestamp_seconds, LARGEST, 6, "When the newest of these figures was taken") \
    HEAP_METRICS(X, heap, "")                                                               \
    X(heap_peak_bytes, LARGEST, 0, "The highest heap of any one process")                   \
    HEAP_METRICS(X, tag, ", by tag")                                                        \
    X(thread_live_bytes, SUM, 0, "Bytes not freed, by the thread that asked for them")      \
    X(resident_bytes, SUM, 0, "The resident set, by part")                                  \
    X(proportional_bytes, SUM, 0, "The same, with a shared page divided among its sharers") \
    X(mapped_bytes, SUM, 0, "The program's own mappings, by tag")                           \
    X(entry_calls_total, SUM, 0, "Calls of an entry point")                                 \
    X(entry_untimed_calls, SUM, 0, "Calls of an entry point that are in none of its times") \
    X(entry_errors_total, SUM, 0, "Calls of a hostcall that failed")                        \
    X(entry_allocated_bytes_total, SUM, 0, "Bytes asked for in an entry point")             \
    X(entry_seconds_total, SUM, 9, "Time in an entry point")                                \
    X(entry_self_seconds_total, SUM, 9, "Time in an entry point, less those inside it")     \
    X(entry_p99_seconds, LARGEST, 9, "The p99 call, in the slowest process")                \
    X(entry_instructions_total, SUM, 0, "Instructions retired in an entry point")           \
    RECORD_METRICS(X, frame)                                                                \
    RECORD_METRICS(X, request)                                                              \
    X(named_requests_total, SUM, 0, "How many requests of a name have ended")               \
    X(named_request_seconds_total, SUM, 6, "Elapsed time of those")                         \
    X(named_request_running_seconds_total, SUM, 6, "The time that they ran")                \
    X(named_request_allocated_bytes_total, SUM, 0, "Bytes that they asked for")             \
    X(named_request_live_bytes, SUM, 0, "Bytes that they still hold")                       \
    X(named_request_p50_seconds, LARGEST, 6, "Their median, in the slowest process")        \
    X(named_request_p99_seconds, LARGEST, 6, "Their p99, in the slowest process")           \
    X(named_request_worst_seconds, LARGEST, 6, "The slowest of them")                       \
    X(named_request_partial, LARGEST, 0, "1 if their bytes may be too low")                 \
    X(named_request_unsure, LARGEST, 0, "1 if they may also be too high")                   \
    X(limit, LARGEST, 0, "1 for each thing that limits these figures")

#define AS_ID(name, merge, places, help) METRIC_##name,
#define AS_ROW(name, merge, places, help) {"heaptag_" #name, help ".", merge, places},
enum metric { METRICS(AS_ID) METRIC_COUNT };
static const struct {
    const char *name, *help;
    enum merge merge;
    int places;
} metrics[] = {METRICS(AS_ROW)};

struct series {
    enum metric metric;
    const char *labels;
    int64_t value;
};

struct prometheus {
    ARRAY(struct series) series;
    struct map index;
    struct limits idle; /* of rules and hooks, with labels for text; another process may use them */
    bool has_limit[LIMIT_COUNT + 1];
};

static const char *with_label(const char *labels, const char *name, const char *value) {
    value = printable(value);
    char *escaped = xcalloc(2 * strlen(value) + 1, 1);
    for (char *out = escaped; *value; *out++ = *value++)
        if (*value == '\\' || *value == '"') *out++ = '\\';
    labels = name_printf("%s%s%s=\"%s\"", labels, *labels ? "," : "", name, escaped);
    free(escaped);
    return labels;
}

static const char *given_labels(const struct exporter *exporter) {
    const char *labels = "";
    array_each (label, &exporter->request->labels)
        labels = with_label(labels, label->name, label->value);
    return labels;
}

static void put(struct prometheus *all, enum metric metric, const char *labels, int64_t value) {
    struct series *series =
        array_keyed(&all->series, &all->index, key_join(key_join(0, metric), (uintptr_t)labels));
    *series = (struct series){metric, labels, series->value};
    int64_t *kept = &series->value;
    if (metrics[metric].merge == SUM)
        *kept = wrapping_add(*kept, value, 1);
    else if (value > *kept)
        *kept = value;
}

/* These three follow the order of their metrics in the table. */
static void put_counts(struct prometheus *all, enum metric first, const char *labels,
                       struct counts counts) {
    int64_t values[] = {counts.live_bytes, counts.live_blocks, counts.allocs, counts.alloc_bytes};
    for (unsigned i = 0; i < COUNT_OF(values); i++) put(all, first + i, labels, values[i]);
}

static void put_records(struct prometheus *all, enum metric first, const char *labels,
                        const struct record_summary *records) {
    const struct spread *whole = &records->whole;
    int64_t values[] = {whole->count,  whole->total_us, records->allocs,
                        whole->p50_us, whole->p99_us,   whole->worst_us};
    for (unsigned i = 0; whole->count && i < COUNT_OF(values); i++)
        put(all, first + i, labels, values[i]);
}

static void put_named(struct prometheus *all, const char *labels,
                      const struct named_requests *named, bool emptied) {
    const struct spread *times = &named->times;
    int64_t values[] = {times->count,
                        times->total_us,
                        named->running_us,
                        named->alloc_bytes,
                        emptied ? 0 : named->live_bytes,
                        times->p50_us,
                        times->p99_us,
                        times->worst_us,
                        named->sight >= SIGHT_PARTIAL,
                        named->sight == SIGHT_UNSURE};
    labels = with_label(labels, "name", times->name);
    for (unsigned i = 0; i < COUNT_OF(values); i++)
        put(all, METRIC_named_requests_total + i, labels, values[i]);
}

static void put_heap(struct prometheus *all, const char *labels, struct moment *moment) {
    put_counts(all, METRIC_heap_live_bytes, labels, moment->heap);
    put(all, METRIC_heap_peak_bytes, labels, moment->heap.at_peak_bytes);
    struct table tags = query_table(&(struct query){.keys = KEY(BY_TAG)}, moment);
    array_each (tag, &tags)
        put_counts(all, METRIC_tag_live_bytes, with_label(labels, "tag", tag->name), tag->counts);
    table_free(&tags);
}

static void put_holdings(struct prometheus *all, const char *labels, struct moment *moment) {
    struct table named =
        query_table(&(struct query){.keys = KEY(BY_THREAD), .threads = THREADS_BY_NAME}, moment);
    table_sort(&named, COUNTER_LIVE_BYTES);
    array_each (thread, &named) {
        const char *name = thread - named.rows < THREADS_NAMED ? thread->name : "(other)";
        put(all, METRIC_thread_live_bytes, with_label(labels, "thread", name),
            thread->counts.live_bytes);
    }
    table_free(&named);

    struct rss_account rss = rss_account_at(&moment->profile->trace, moment->snapshot);
    struct rss_sum divided = {0};
    rss_sum_add(&divided, moment);
    for (size_t i = 0; rss.rss_bytes && i < RSS_PART_COUNT; i++) {
        const char *key = rss_part_names[i].key;
        const char *part = name_printf("%.*s", (int)(strlen(key) - strlen("_bytes")), key);
        put(all, METRIC_resident_bytes, with_label(labels, "part", part), rss.parts[i]);
        if (!divided.lacks_pss)
            put(all, METRIC_proportional_bytes, with_label(labels, "part", part),
                divided.proportional.parts[i]);
    }
    struct table mapped =
        query_table(&(struct query){.keys = KEY(BY_TAG), .of_mappings = true}, moment);
    array_each (tag, &mapped)
        put(all, METRIC_mapped_bytes, with_label(labels, "tag", tag->name), tag->counts.live_bytes);
    table_free(&mapped);
}

/* `--label class=...` is older than the label on hostcalls, and keeps the name. */
static const char *class_label(const struct exporter *exporter) {
    array_each (label, &exporter->request->labels)
        if (strcmp(label->name, "class") == 0) return "hostcall_class";
    return "class";
}

static const char *entry_labels(const struct exporter *exporter, const char *labels,
                                const struct entry *entry, bool with_class) {
    labels = with_label(with_label(labels, "kind", entry->kind_name), "name", entry->name);
    if (*entry->scope) labels = with_label(labels, "scope", entry->scope);
    if (!with_class || !*entry->class_name) return labels;
    return with_label(labels, class_label(exporter), entry->class_name);
}

static const char *with_clock(const char *labels, const struct entry *entry, enum cost_unit cost) {
    return with_label(labels, "clock", cost_unit_names[*entry->class_name ? COST_WALL : cost]);
}

static void put_calls(struct exporter *exporter, const char *labels, const struct entry *calls,
                      enum cost_unit cost) {
    struct prometheus *all = exporter->state;
    labels = entry_labels(exporter, labels, calls, true);
    put(all, METRIC_entry_calls_total, labels, calls->count);
    if (*calls->class_name) put(all, METRIC_entry_errors_total, labels, calls->errors);
    if (calls->in_instructions)
        put(all, METRIC_entry_instructions_total, labels, calls->total);
    else if (!entry_is_untimed(calls))
        put(all, METRIC_entry_seconds_total, with_clock(labels, calls, cost), calls->total);
}

/* The entry of `read` has the class of most of its time, which can change, and a counter under
 * that label would fall. So its calls come from the rows that part files from sockets, and the
 * figures that those rows lack have no class. */
static void put_entries(struct exporter *exporter, const char *labels,
                        const struct timing *timing) {
    struct prometheus *all = exporter->state;
    struct map parted = {0};
    array_each (sum, &timing->hostcalls[SPLIT_BY_SCOPE]) {
        if (!class_has(sum->calls.class, TRAIT_DESCRIPTOR)) continue;
        *map_slot(&parted, entry_key(&sum->calls)) = true;
        put_calls(exporter, labels, &sum->calls, timing->cost);
    }
    array_each (entry, &timing->entries) {
        bool whole = !map_get(&parted, entry_key(entry));
        if (whole) put_calls(exporter, labels, entry, timing->cost);
        const char *own = entry_labels(exporter, labels, entry, whole);
        put(all, METRIC_entry_allocated_bytes_total, own, entry->alloc_bytes);
        if (entry->untimed) put(all, METRIC_entry_untimed_calls, own, entry->untimed);
        if (entry->in_instructions || entry_is_untimed(entry)) continue;
        own = with_clock(own, entry, timing->cost);
        put(all, METRIC_entry_self_seconds_total, own, entry->self);
        put(all, METRIC_entry_p99_seconds, own, entry->p99);
    }
    map_free(&parted);
}

static void put_limits(struct prometheus *all, const char *labels, const struct limits *limits) {
    array_each (limit, limits) {
        const char *coded = with_label(labels, "code", limit->code);
        if (limit->id == LIMIT_RULE_UNMATCHED || limit->id == LIMIT_HOOK_NEVER_FIRED)
            *array_add(&all->idle) = (struct limit){limit->id, limit->code, coded};
        else
            put(all, METRIC_limit, coded, 1);
        all->has_limit[limit->id] = true;
    }
}

static void add(struct exporter *exporter, struct moment *moment) {
    struct prometheus *all = exporter->state;
    const struct trace *trace = &moment->profile->trace;
    const char *labels = with_label(given_labels(exporter), "program", trace->header.program);
    put(all, METRIC_processes, with_label(labels, "state", "running"), trace->fate == FATE_RUNNING);
    put(all, METRIC_processes, with_label(labels, "state", "ended"),
        trace->header.pruned ?: trace->fate != FATE_RUNNING);
    put(all, METRIC_snapshot_timestamp_seconds, labels, moment_unix_us(moment));
    put_heap(all, labels, moment);
    if (!moment->emptied) put_holdings(all, labels, moment);
    const struct limits *limits = exporter_own_limits(exporter, moment);
    put_limits(all, labels, limits);

    struct timing timing = timing_within(moment, limits);
    put_entries(exporter, labels, &timing);
    put_records(all, METRIC_frames_total, labels, &timing.frames);
    put_records(all, METRIC_requests_total, labels, &timing.requests);
    array_each (named, &timing.requests.names) put_named(all, labels, named, moment->emptied);
    timing_free(&timing);
}

static int by_metric(const void *left, const void *right) {
    const struct series *a = left;
    const struct series *b = right;
    return a->metric == b->metric ? strcmp(a->labels, b->labels) : ORDER(a->metric, b->metric);
}

static void write_series(FILE *stream, const struct series *series) {
    int places = metrics[series->metric].places;
    unsigned long long one = 1;
    for (int i = 0; i < places; i++) one *= 10;
    unsigned long long size = magnitude(series->value);
    fprintf(stream, "%s{%s} %s%llu", metrics[series->metric].name, series->labels,
            series->value < 0 ? "-" : "", size / one);
    if (places) fprintf(stream, ".%0*llu", places, size % one);
    fputc('\n', stream);
}

static void finish(struct exporter *exporter) {
    struct prometheus *all = exporter->state;
    array_each (idle, &all->idle)
        array_each (limit, &exporter->limits)
            if (limit->id == idle->id) put(all, METRIC_limit, idle->text, 1);
    free(all->idle.rows);
    /* Those of the export as a whole belong to no program. */
    array_each (limit, &exporter->limits)
        if (exporter->processes && !all->has_limit[limit->id])
            put(all, METRIC_limit, with_label(given_labels(exporter), "code", limit->code), 1);
    array_sort(&all->series, by_metric);
    array_each (series, &all->series) {
        const char *name = metrics[series->metric].name;
        if (series == all->series.rows || series[-1].metric != series->metric)
            fprintf(exporter->stream, "# HELP %s %s\n# TYPE %s %s\n", name,
                    metrics[series->metric].help, name,
                    ends_with(name, "_total") ? "counter" : "gauge");
        write_series(exporter->stream, series);
    }
    free(all->series.rows);
    map_free(&all->index);
}

const struct format prometheus_format = {.name = "prometheus",
                                         .takes_labels = true,
                                         .figures = OF_EVERYTHING,
                                         .state_size = sizeof(struct prometheus),
                                         .add = add,
                                         .finish = finish};

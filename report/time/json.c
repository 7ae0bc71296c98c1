/* The time keys of `report --json`. docs/timing.md lists them. */
#include "report/render/json.h"
#include "report/time/records.h"
#include "report/time/timing.h"

enum { SPANS_NAMED = 5, TAGS_NAMED = 10 };

static json_t *entries_json(const struct entry *rows, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) json_array_append(array, rows[i].row);
    return array;
}

static json_t *spread_json(const struct spread *spread) {
    json_t *object = json_object();
    if (*spread->name) json_object_set_new(object, "name", text_json(spread->name));
    set_integer(object, "count", spread->count);
    set_integer(object, "total_us", spread->total_us);
    set_integer(object, "p50_us", spread->p50_us);
    set_integer(object, "p99_us", spread->p99_us);
    set_integer(object, "worst_us", spread->worst_us);
    return object;
}

/* Snapshot 0 is empty, so what a tag holds is its change since the first frame began. */
static void add_tags(json_t *object, const struct snapshot *snapshot, enum measure measure,
                     const char *key) {
    struct table tags = {0};
    array_each (tag, &snapshot->tags)
        if (measured(&tag->counts, measure)) table_add_named(&tags, tag->name, &tag->counts);
    table_sort(&tags, measure);
    json_t *rows = json_array();
    for (size_t i = 0; i < tags.count && i < TAGS_NAMED; i++)
        json_array_append_new(rows, row_json(&tags.rows[i], BY_TAG));
    json_object_set_new(object, key, rows);
    table_free(&tags);
}

static json_t *summary_json(const struct timing *timing, const struct trace *trace,
                            const struct record_summary *summary, const char *kind) {
    json_t *object = spread_json(&summary->whole);
    set_integer(object, "dropped", summary->dropped);
    if (!summary->whole.count) return object;
    set_integer(object, "allocs", summary->allocs);
    set_integer(object, "alloc_bytes", summary->alloc_bytes);
    set_integer(object, "mean_allocs", rounded_quotient(summary->allocs, summary->whole.count));
    set_integer(object, "peak_bytes", trace_peak(trace, timing->snapshot)->heap.at_peak_bytes);
    json_t *phases = json_array();
    array_each (phase, &summary->phases) json_array_append_new(phases, spread_json(phase));
    json_object_set_new(object, "phases", phases);
    struct ranking spans = timing_rank(timing, entry_tags_blocks);
    json_object_set_new(
        object, "spans",
        entries_json(spans.rows, spans.count < SPANS_NAMED ? spans.count : SPANS_NAMED));
    free(spans.rows);
    add_tags(object, timing->snapshot, MEASURE_AT_PEAK, "tags");
    add_tags(object, timing->snapshot, MEASURE_LIVE, "changes");
    if (timing->snapshot == trace_last(trace))
        json_object_set_new(object, "worst", records_worst(trace, kind));
    return object;
}

void timing_add_json(const struct timing *timing, const struct trace *trace, json_t *object) {
    json_t *hostcalls = json_incref(json_object_get(timing->line, "hostcalls"));
    json_object_set_new(object, "cost", text_json(timing->cost));
    json_object_set_new(object, "entries",
                        entries_json(timing->entries.rows, timing->entries.count));
    json_object_set_new(object, "hostcalls",
                        hostcalls ?: json_pack("{s[]s[]s[]}", "classes", "threads", "scopes"));
    json_object_set(object, "connections", json_object_get(timing->line, "connections"));
    json_object_set(object, "module_loads", json_object_get(timing->line, "module_loads"));
    json_object_set_new(object, "frames", summary_json(timing, trace, &timing->frames, "frame"));
    json_object_set_new(object, "requests",
                        summary_json(timing, trace, &timing->requests, "request"));
}

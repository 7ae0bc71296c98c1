/* Entries, frames and requests. docs/json.md lists the keys. */
#include "report/json/json.h"

enum { SPANS_NAMED = 5, TAGS_NAMED = 10 };

json_t *records_json(const struct records *records) {
    json_t *rows = json_array();
    array_each (record, records) json_array_append(rows, record->verbatim);
    return rows;
}

json_t *worst_json(const struct records *records, const struct record_summary *requests,
                   const struct limits *limits) {
    json_t *answer =
        json_pack("{so so}", "records", records_json(records), "limits", limits_json(limits));
    add_open_requests(answer, requests);
    return answer;
}

static json_t *readings_json(const struct readings *readings) {
    json_t *processes = json_array();
    array_each (cursor, &readings->cursors)
        json_array_append_new(processes,
                              json_pack("{sI so sI sI}", "pid", (json_int_t)cursor->pid, "trace",
                                        text_json(cursor->path), "next", (json_int_t)cursor->next,
                                        "dropped", (json_int_t)cursor->dropped));
    return json_pack("{so sI so so}", "records", records_json(&readings->records), "dropped",
                     (json_int_t)readings->records.dropped, "processes", processes, "limits",
                     limits_json(&readings->limits));
}

json_t *reading_json(const struct records *records, const struct limits *limits,
                     const struct readings *merged) {
    return json_pack("{so* so sI sI so}", "merged", merged ? readings_json(merged) : NULL,
                     "records", records_json(records), "next", (json_int_t)records->next, "dropped",
                     (json_int_t)records->dropped, "limits", limits_json(limits));
}

static json_t *entries_json(const struct entries *entries, size_t most) {
    json_t *rows = json_array();
    for (size_t i = 0; i < entries->count && i < most; i++)
        json_array_append(rows, entries->rows[i].verbatim);
    return rows;
}

static void set_cost(json_t *object, const char *key, int64_t cost) {
    json_object_set_new(object, key, cost == COST_UNKNOWN ? json_null() : json_integer(cost));
}

static json_t *spread_json(const struct spread *spread) {
    json_t *object = json_object();
    if (*spread->name) json_object_set_new(object, "name", text_json(spread->name));
    set_integer(object, "count", spread->count);
    set_integer(object, "total_us", spread->total_us);
    set_cost(object, "p50_us", spread->p50_us);
    set_cost(object, "p99_us", spread->p99_us);
    set_cost(object, "worst_us", spread->worst_us);
    return object;
}

static json_t *names_json(const struct record_summary *requests) {
    json_t *rows = json_array();
    array_each (name, &requests->names) {
        json_t *row = spread_json(&name->times);
        set_integer(row, "running_us", name->running_us);
        set_integer(row, "allocs", name->allocs);
        set_integer(row, "alloc_bytes", name->alloc_bytes);
        set_integer(row, "live_bytes", name->live_bytes);
        if (name->left_bytes) set_integer(row, "left_bytes", name->left_bytes);
        if (name->teardown_bytes) set_integer(row, "teardown_bytes", name->teardown_bytes);
        sight_mark(row, name->sight);
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *oldest_open_json(const struct record_summary *requests) {
    enum { LISTED = 20 };
    json_t *rows = json_array();
    for (size_t i = 0; i < requests->oldest_open.count && i < LISTED; i++) {
        const struct open_request *request = &requests->oldest_open.rows[i];
        json_t *row = json_pack("{so}", "name", text_json(request->name));
        set_integer(row, "pid", request->pid);
        set_integer(row, "start_us", request->start_us);
        set_cost(row, "age_us", request->age_us);
        json_array_append_new(rows, row);
    }
    return rows;
}

void add_open_requests(json_t *object, const struct record_summary *requests) {
    if (requests->open) set_integer(object, "open", requests->open);
    if (requests->oldest_open.count)
        json_object_set_new(object, "oldest_open", oldest_open_json(requests));
}

static void add_request_keys(json_t *object, const struct record_summary *requests) {
    add_open_requests(object, requests);
    if (!requests->whole.count) return;
    json_object_set_new(object, "elapsed", spread_json(&requests->elapsed));
    json_object_set_new(object, "names", names_json(requests));
    if (requests->programs.count > 1) {
        json_t *rows = json_array();
        array_each (program, &requests->programs) json_array_append_new(rows, spread_json(program));
        json_object_set_new(object, "programs", rows);
    }
    if (requests->outside_bytes) set_integer(object, "outside_bytes", requests->outside_bytes);
    const struct named_requests *holder = name_holding_most(requests);
    if (holder && !most_is_held_outside(requests) && !name_emptied_most(requests))
        json_object_set_new(object, "holds_most",
                            json_pack("{so sI}", "name", text_json(holder->times.name), "bytes",
                                      (json_int_t)held_by(holder)));
}

static json_t *largest_tags_json(const struct table *all, enum counter measure) {
    struct table tags = {0};
    array_each (tag, all)
        if (tag->counts.of[measure]) *array_add(&tags) = *tag;
    table_sort(&tags, measure);
    json_t *rows = json_array();
    for (size_t i = 0; i < tags.count && i < TAGS_NAMED; i++)
        json_array_append_new(rows, row_json(&tags.rows[i], BY_TAG));
    table_free(&tags);
    return rows;
}

static void set_period(json_t *object, const char *key, const struct period *period) {
    if (!period->count) return;
    json_t *totals = json_object();
    set_integer(totals, "count", period->count);
    set_integer(totals, "total_us", period->total_us);
    set_integer(totals, "allocs", period->allocs);
    set_integer(totals, "alloc_bytes", period->alloc_bytes);
    json_object_set_new(object, key, totals);
}

static json_t *record_summary_json(const struct timing *timing,
                                   const struct record_summary *records) {
    json_t *object = spread_json(&records->whole);
    set_integer(object, "dropped", records->dropped);
    set_period(object, "startup", &records->startup);
    set_period(object, "warmup", &records->warmup);
    if (records == &timing->requests) add_request_keys(object, records);
    if (!records->whole.count) return object;
    set_integer(object, "allocs", records->allocs);
    set_integer(object, "alloc_bytes", records->alloc_bytes);
    set_integer(object, "mean_allocs", mean_allocs(records));
    json_t *phases = json_array();
    array_each (phase, &records->phases) json_array_append_new(phases, spread_json(phase));
    json_object_set_new(object, "phases", phases);
    struct entries spans = timing_rank(timing, entry_tags_blocks);
    json_object_set_new(object, "spans", entries_json(&spans, SPANS_NAMED));
    free(spans.rows);
    return object;
}

/* Adds the keys that only one process has. */
static void add_process_keys(json_t *object, const struct summary *summary,
                             const struct record_summary *records) {
    if (!records->whole.count) return;
    set_integer(object, "peak_bytes", summary->moment.heap.at_peak_bytes);
    const struct table *tags = &summary->tables[BY_TAG];
    json_object_set_new(object, "tags", largest_tags_json(tags, COUNTER_AT_PEAK_BYTES));
    /* Snapshot 0 is empty, so what a tag holds is its change since the first frame began. */
    json_object_set_new(object, "changes", largest_tags_json(tags, COUNTER_LIVE_BYTES));
    const struct trace *trace = &summary->moment.profile->trace;
    struct records worst =
        summary->moment.snapshot == trace_last(trace)
            ? records_worst(trace, records->kind)
            : records_worst_before(trace, records->kind, summary->timing.next_record);
    worst = records_named(summary->moment.profile, worst);
    if (worst.dropped) set_integer(object, "worst_unseen", worst.dropped);
    json_object_set_new(object, "worst", records_json(&worst));
    records_free(&worst);
}

static json_t *hostcalls_json(const struct timing *timing) {
    json_t *object = json_object();
    for (enum hostcall_split split = 0; split < SPLIT_COUNT; split++) {
        json_t *rows = json_array();
        array_each (sum, &timing->hostcalls[split]) json_array_append(rows, sum->calls.verbatim);
        json_object_set_new(object, hostcall_split_names[split], rows);
    }
    return object;
}

json_t *timing_totals_json(const struct timing *timing) {
    json_t *connections = timing->connections.any ? json_object() : NULL;
    for (enum connection_source source = SOURCE_NEW; connections && source < SOURCE_COUNT; source++)
        set_integer(connections, connection_source_names[source], timing->connections.from[source]);
    json_t *loads = timing->loads.count ? json_array() : NULL;
    array_each (sum, &timing->loads) json_array_append(loads, sum->verbatim);
    return json_pack("{ss so so so* so* so so}", "cost", cost_unit_names[timing->cost], "entries",
                     entries_json(&timing->entries, SIZE_MAX), "hostcalls", hostcalls_json(timing),
                     "connections", connections, "module_loads", loads, "frames",
                     record_summary_json(timing, &timing->frames), "requests",
                     record_summary_json(timing, &timing->requests));
}

json_t *timing_json(const struct summary *summary) {
    json_t *object = timing_totals_json(&summary->timing);
    add_process_keys(json_object_get(object, "frames"), summary, &summary->timing.frames);
    add_process_keys(json_object_get(object, "requests"), summary, &summary->timing.requests);
    return object;
}

static json_t *programs_worst_json(const struct records *records) {
    array_each (record, records)
        json_object_set_new(record->verbatim, "program", text_json(record->program));
    return records_json(records);
}

json_t *merged_timing_json(const struct summary *summary) {
    json_t *object = timing_totals_json(&summary->timing);
    if (summary->worst_frames.count)
        json_object_set_new(json_object_get(object, "frames"), "worst",
                            records_json(&summary->worst_frames));
    if (summary->worst_requests.count)
        json_object_set_new(json_object_get(object, "requests"), "worst",
                            records_json(&summary->worst_requests));
    if (summary->worst_of_programs.count > 1)
        json_object_set_new(json_object_get(object, "requests"), "worst_of_programs",
                            programs_worst_json(&summary->worst_of_programs));
    return object;
}

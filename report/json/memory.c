/* docs/json.md lists the keys. */
#include "report/json/json.h"

/* NULL where RSS is unknown. */
static json_t *rss_json(const struct rss_account *account) {
    if (!account->rss_bytes) return NULL;
    json_t *parts = json_object();
    for (enum rss_part part = 0; part < RSS_PART_COUNT; part++)
        set_integer(parts, rss_part_names[part].key, account->parts[part]);
    json_t *object = json_pack("{so sb sb sb}", "parts", parts, "measured", account->measured,
                               "estimated", account->estimated, "earlier", account->earlier);
    set_integer(object, "rss_bytes", account->rss_bytes);
    set_integer(object, "time_us", account->time_us);
    set_integer(object, "heap_not_resident_bytes", account->heap_not_resident_bytes);
    json_object_set_new(object, "at_exit", json_boolean(account->at_exit));
    if (account->measured && !account->shared_unknown)
        set_integer(object, "shared_bytes", account->shared_bytes);
    if (account->pid) set_integer(object, "pid", account->pid);
    if (account->processes + account->processes_unknown <= 1) return object;
    set_integer(object, "processes", (int64_t)account->processes);
    set_integer(object, "processes_unknown", (int64_t)account->processes_unknown);
    json_object_set_new(object, "shared_once", json_boolean(account->shared_once));
    return object;
}

static json_t *rows_json(const struct table *table, enum grouping grouping) {
    json_t *rows = json_array();
    array_each (row, table) {
        json_t *object = row_json(row, grouping);
        json_object_del(object, "live_blocks");
        json_object_del(object, "temporary");
        json_array_append_new(rows, object);
    }
    return rows;
}

static json_t *mappings_json(const struct mappings *mappings, bool with_stacks) {
    json_t *object = json_object();
    set_integer(object, "live_bytes", mappings->live_bytes);
    set_integer(object, "peak_bytes", mappings->peak_bytes);
    set_integer(object, "anonymous_bytes", mappings->anonymous_bytes);
    set_integer(object, "shared_bytes", mappings->shared_bytes);
    set_integer(object, "file_bytes", mappings->file_bytes);
    set_integer(object, "inherited_bytes", mappings->inherited_bytes);
    set_integer(object, "python_arena_bytes", mappings->python_arenas.live_bytes);
    set_integer(object, "python_arena_peak_bytes", mappings->python_arenas.at_peak_bytes);
    json_object_set_new(object, "tags", rows_json(&mappings->tables[BY_TAG], BY_TAG));
    json_object_set_new(object, "sites", rows_json(&mappings->tables[BY_SITE], BY_SITE));
    if (with_stacks)
        json_object_set_new(object, "stacks", rows_json(&mappings->tables[BY_STACK], BY_STACK));
    return object;
}

static json_t *timeline_json(const struct timeline *timeline) {
    json_t *points = json_array();
    array_each (point, &timeline->points) {
        json_t *row = json_object();
        set_integer(row, "time_us", point->time_us);
        set_integer(row, "live_bytes", point->live_bytes);
        set_integer(row, "mapped_bytes", point->mapped_bytes);
        if (point->rss_bytes != UNKNOWN_BYTES) set_integer(row, "rss_bytes", point->rss_bytes);
        if (point->seq >= 0) set_integer(row, "seq", point->seq);
        if (point->untimed) json_object_set_new(row, "untimed", json_true());
        json_array_append_new(points, row);
    }
    json_t *tags = json_array();
    array_each (series, &timeline->tags) {
        json_t *figures = json_array();
        for (size_t i = 0; i < timeline->points.count; i++)
            json_array_append_new(figures, json_integer(series->live_bytes[i]));
        json_array_append_new(
            tags, json_pack("{soso}", "name", text_json(series->name), "live_bytes", figures));
    }
    return json_pack("{soso}", "points", points, "tags", tags);
}

static json_t *trend_json(const struct trend *trend) {
    static const char *const courses[] = {
        [COURSE_NONE] = "none", [COURSE_STEADY] = "steady", [COURSE_LEVELLED] = "levelled"};
    json_t *object = trend->place ? place_json(trend->place, true)
                                  : json_pack("{so}", "name", text_json(trend->name));
    double hourly = trend->bytes_per_second * 3600;
    json_object_set_new(object, "course", json_string(courses[trend->course]));
    set_integer(object, "bytes_per_hour", hourly < 0x1p62 ? (int64_t)(hourly + 0.5) : INT64_MAX);
    set_integer(object, "live_bytes", trend->live_bytes);
    set_integer(object, "gained_bytes", trend->gained_bytes);
    if (trend->course == COURSE_NONE)
        json_object_set_new(object, "reason", json_string(growth_reasons[trend->reason].text));
    if (trend->course == COURSE_NONE && trend->reason == REASON_SUDDEN)
        json_object_set_new(object, "sudden", json_true());
    if (trend->course == COURSE_STEADY) {
        set_integer(object, "from_us", trend->from_us);
        set_integer(object, "paused_us", trend->paused_us);
    }
    if (trend->pid) {
        set_integer(object, "processes", (int64_t)trend->processes);
        set_integer(object, "pid", trend->pid);
    }
    return object;
}

static json_t *trends_json(const struct trends *trends) {
    json_t *rows = json_array();
    array_each (trend, trends) json_array_append_new(rows, trend_json(trend));
    return rows;
}

static json_t *growth_json(const struct growth *growth) {
    return json_pack("{sb sI sI so so so so so so}", "judged", growth->judged, "from_us",
                     (json_int_t)growth->from_us, "to_us", (json_int_t)growth->to_us, "heap",
                     trend_json(&growth->heap), "rss", trend_json(&growth->rss), "mappings",
                     trend_json(&growth->mapped), "tags", trends_json(&growth->tags), "sites",
                     trends_json(&growth->sites), "mapped_sites",
                     trends_json(&growth->mapped_sites));
}

json_t *memory_json(const struct memory *memory, bool with_stacks) {
    return json_pack("{so* so so so}", "rss", rss_json(&memory->rss), "mappings",
                     mappings_json(&memory->mappings, with_stacks), "timeline",
                     timeline_json(&memory->timeline), "growth", growth_json(&memory->growth));
}

json_t *footprint_change_json(struct footprint_change *change) {
    json_t *object = json_object();
    struct rss_change rss = footprint_rss(change);
    if (rss.known) set_integer(object, "rss_bytes", rss.to_bytes - rss.from_bytes);
    json_t *parts = rss.known && rss.has_parts ? json_object() : NULL;
    for (enum rss_part part = 0; parts && part < RSS_PART_COUNT; part++)
        set_integer(parts, rss_part_names[part].key, rss.parts[part]);
    if (parts) json_object_set_new(object, "rss_parts", parts);
    if (rss.known && change->processes > 1)
        json_object_set_new(object, "shared_once", json_boolean(!rss.shared_repeated));
    set_integer(object, "mapped_bytes", change->mapped_bytes);
    for (size_t i = 0; i < GROUPING_COUNT; i++) {
        table_drop_empty(&change->mappings[i]);
        table_sort(&change->mappings[i], COUNTER_LIVE_BYTES);
    }
    json_object_set_new(object, "mappings",
                        json_pack("{soso}", "tags", rows_json(&change->mappings[BY_TAG], BY_TAG),
                                  "sites", rows_json(&change->mappings[BY_SITE], BY_SITE)));
    return object;
}

#include "report/model/timeline.h"

#include "report/model/keys.h"
#include "tagger/format/ledger.h"

/* With more snapshots than this, they are thinned, so that points times tags stays bounded. */
enum { SNAPSHOT_POINTS_MAX = 1024 };

/* A point, and where its tags are. */
struct source {
    struct timeline_point point;
    const struct snapshot *snapshot; /* NULL for a recorded point */
    size_t column;
};

struct builder {
    ARRAY(struct source) sources;
    struct timeline timeline;
    struct map tag_index;
};

static int by_time(const void *a, const void *b) {
    const struct timeline_point *left = a;
    const struct timeline_point *right = b;
    int order = ORDER(left->time_us, right->time_us);
    return order ?: ORDER(left->untimed, right->untimed) ?: ORDER(right->seq, left->seq);
}

static void add_recorded(struct builder *builder, const json_t *line) {
    const json_t *times = json_object_get(line, "time_us");
    for (size_t i = 0; i < json_array_size(times) && i < POINTS_MAX; i++) {
        int64_t rss_bytes = figure_in(json_object_get(line, "rss_bytes"), i);
        *array_add(&builder->sources) = (struct source){
            .point = {.time_us = figure_in(times, i),
                      .rss_bytes = rss_bytes ? rss_bytes : UNKNOWN_BYTES,
                      .mapped_bytes = figure_in(json_object_get(line, "mapped_bytes"), i),
                      .seq = -1,
                      .allocs = figure_in(json_object_get(line, "allocs"), i),
                      .records = figure_in(json_object_get(line, "records"), i),
                      .own_bytes = figure_in(json_object_get(line, "own_bytes"), i),
                      .files_bytes = figure_in(json_object_get(line, "files_bytes"), i)},
            .column = i};
    }
}

static void add_snapshot(struct builder *builder, const struct snapshot *snapshot,
                         int64_t time_us) {
    *array_add(&builder->sources) = (struct source){
        .point = {.time_us = time_us,
                  .rss_bytes = snapshot->rss_bytes ?: UNKNOWN_BYTES,
                  .mapped_bytes = snapshot->mapped_bytes,
                  .seq = snapshot->seq,
                  .untimed = snapshot->seq && !snapshot->time_us,
                  .allocs = sane_figure(snapshot->heap.allocs),
                  .own_bytes = snapshot->own_bytes,
                  .files_bytes = snapshot->survey.earlier ? 0 : snapshot->survey.files_bytes},
        .snapshot = snapshot};
}

/* A busy process records a point at every interval, so it died soon after the last that is known,
 * or else it changed little since. Without recorded points nothing says when it died. */
static void add_snapshots(struct builder *builder, const struct trace *trace) {
    bool recorded = builder->sources.count;
    size_t stride = trace->snapshots.count / SNAPSHOT_POINTS_MAX + 1;
    const struct snapshot *last = trace_last(trace);
    array_each (snapshot, &trace->snapshots) {
        bool kept = (size_t)(snapshot - trace->snapshots.rows) % stride == 0 || snapshot == last;
        if (kept && (!snapshot->seq || snapshot->time_us))
            add_snapshot(builder, snapshot, snapshot->seq ? snapshot->time_us : 0);
    }
    if (!recorded || !last->seq || last->time_us) return;
    int64_t latest_us = 0;
    array_each (source, &builder->sources)
        if (source->point.time_us > latest_us) latest_us = source->point.time_us;
    add_snapshot(builder, last, latest_us);
}

/* A snapshot has no count of records at hand, and threads' counts are not read at one instant. */
static void keep_work_rising(struct timeline *timeline) {
    for (size_t i = 1; i < timeline->points.count; i++) {
        struct timeline_point *point = &timeline->points.rows[i];
        if (point->allocs < point[-1].allocs) point->allocs = point[-1].allocs;
        if (point->records < point[-1].records) point->records = point[-1].records;
    }
}

static void add_bytes(struct builder *builder, const char *name, size_t point, int64_t bytes) {
    struct timeline *timeline = &builder->timeline;
    if (!bytes) return;
    if (timeline->tags.count >= TAGS_MAX && !map_get(&builder->tag_index, (uintptr_t)name))
        name = name_of("(overflow)");
    struct timeline_series *series =
        array_keyed(&timeline->tags, &builder->tag_index, (uintptr_t)name);
    if (!series->name)
        *series = (struct timeline_series){name, xcalloc(timeline->points.count, sizeof(int64_t))};
    int64_t *total = &timeline->points.rows[point].live_bytes;
    bytes = sane_figure(*total + bytes) - *total;
    series->live_bytes[point] += bytes;
    *total += bytes;
}

static void add_tags(struct builder *builder, const json_t *rows) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *name = name_at(json_array_get(rows, i), "name");
        const json_t *figures = json_object_get(json_array_get(rows, i), "live_bytes");
        for (size_t point = 0; point < builder->sources.count; point++)
            if (!builder->sources.rows[point].snapshot)
                add_bytes(builder, name, point,
                          figure_in(figures, builder->sources.rows[point].column));
    }
    for (size_t point = 0; point < builder->sources.count; point++)
        if (builder->sources.rows[point].snapshot)
            array_each (tag, &builder->sources.rows[point].snapshot->tags)
                add_bytes(builder, tag->name, point, sane_figure(tag->counts.live_bytes));
}

static void add_history_rows(struct cell_histories *histories, const json_t *rows) {
    json_each (row, rows) {
        struct cell_history *history = array_add(histories);
        history->cell = cell_named_by(row);
        for (size_t i = 0; i < HISTORY_POINTS; i++)
            history->live_bytes[i] = figure_in(row, CELL_NAMING_COLUMNS + i);
    }
}

static void add_histories(struct timeline *timeline, const json_t *stacks) {
    const json_t *times = json_object_get(stacks, "time_us");
    for (size_t i = 0; i < json_array_size(times) && i < HISTORY_POINTS; i++)
        *array_add(&timeline->history_us) = figure_in(times, i);
    add_history_rows(&timeline->histories, json_object_get(stacks, "rows"));
    add_history_rows(&timeline->mapped_histories, json_object_get(stacks, "mapped_rows"));
}

static int64_t highest(const struct timeline_series *series, size_t count) {
    int64_t high = 0;
    for (size_t i = 0; i < count; i++)
        if (series->live_bytes[i] > high) high = series->live_bytes[i];
    return high;
}

static int by_highest(const void *a, const void *b, void *count) {
    return ORDER(highest(b, *(size_t *)count), highest(a, *(size_t *)count));
}

void timeline_sort_tags(struct timeline *timeline) {
    if (timeline->tags.count)
        qsort_r(timeline->tags.rows, timeline->tags.count, sizeof *timeline->tags.rows, by_highest,
                &timeline->points.count);
}

struct timeline timeline_of(const struct trace *trace) {
    if (trace->header.pruned) return (struct timeline){0};
    struct builder builder = {0};
    struct timeline *timeline = &builder.timeline;
    add_recorded(&builder, trace->timeline);
    add_snapshots(&builder, trace);
    array_sort(&builder.sources, by_time);
    array_each (source, &builder.sources) *array_add(&timeline->points) = source->point;
    timeline->has_work = json_object_get(trace->timeline, "allocs");
    keep_work_rising(timeline);
    add_tags(&builder, json_object_get(trace->timeline, "tags"));
    add_histories(timeline, json_object_get(trace->timeline, "stacks"));
    timeline_sort_tags(timeline);
    free(builder.sources.rows);
    map_free(&builder.tag_index);
    return *timeline;
}

void timeline_free(struct timeline *timeline) {
    array_each (series, &timeline->tags) free(series->live_bytes);
    free(timeline->tags.rows);
    free(timeline->points.rows);
    free(timeline->history_us.rows);
    free(timeline->histories.rows);
    free(timeline->mapped_histories.rows);
    *timeline = (struct timeline){0};
}

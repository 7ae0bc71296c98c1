/* Chrome's trace events, for Perfetto: memory as counters, snapshots as marks, and each frame or
 * request as a slice with its spans and hostcalls inside. Times are Unix microseconds, so that
 * processes line up. */

#include "report/export/export.h"
#include "report/json/values.h"
#include "report/model/timeline.h"
#include "report/query/record_names.h"

enum {
    TAGS_CHARTED = 20,
    RECORDS_AT_ONCE = 4096,
    ROUNDING_US = 2,        /* how far two times that were rounded apart may cross */
    FIRST_OWN_ID = 1 << 22, /* past every pid and tid */
};

/* Slices on one track must nest, so requests that overlap each take a track of their own. */
struct track {
    int64_t id, end_us;
};

struct chrome {
    FILE *stream;
    size_t events;
    struct map pids; /* by run and pid; and by pid alone, to see that one is taken */
    int64_t own_ids;
    /* Of the current process: */
    int64_t pid, start_us;
    ARRAY(struct track) tracks;
    struct map track_index;
};

struct slice {
    int64_t start_us, end_us;
    size_t order;
    const char *name, *kind, *class_name;
    json_t *verbatim;
};

/* Takes `arguments` and `more`, which holds the keys that only this phase has, over. */
static void put(struct chrome *chrome, const char *phase, const char *name, int64_t track,
                int64_t time_us, json_t *arguments, json_t *more) {
    json_t *event =
        json_pack("{ss so sI sI sI so}", "ph", phase, "name", text_json(name), "pid",
                  (json_int_t)chrome->pid, "tid", (json_int_t)track, "ts",
                  (json_int_t)wrapping_add(chrome->start_us, time_us, 1), "args", arguments);
    if (more) json_object_update_new(event, more);
    fputs(chrome->events++ ? ",\n" : "{\"traceEvents\":[\n", chrome->stream);
    write_value(chrome->stream, event);
}

static void put_name(struct chrome *chrome, const char *what, int64_t track, const char *name) {
    put(chrome, "M", what, track, 0, json_pack("{so}", "name", text_json(name)), NULL);
}

static void put_bytes(struct chrome *chrome, const char *name, int64_t time_us, int64_t bytes) {
    if (bytes != UNKNOWN_BYTES)
        put(chrome, "C", name, chrome->pid, time_us, json_pack("{sI}", "bytes", (json_int_t)bytes),
            NULL);
}

static void put_memory(struct chrome *chrome, const struct trace *trace) {
    struct timeline timeline = timeline_of(trace);
    for (size_t i = 0; i < timeline.points.count; i++) {
        const struct timeline_point *point = &timeline.points.rows[i];
        put_bytes(chrome, "heap", point->time_us, point->live_bytes);
        put_bytes(chrome, "RSS", point->time_us, point->rss_bytes);
        put_bytes(chrome, "mappings", point->time_us, point->mapped_bytes);
        int64_t rest = point->live_bytes;
        for (size_t t = 0; t < timeline.tags.count && t < TAGS_CHARTED; t++) {
            const struct timeline_series *tag = &timeline.tags.rows[t];
            put_bytes(chrome, name_printf("tag %s", tag->name), point->time_us, tag->live_bytes[i]);
            rest = wrapping_add(rest, tag->live_bytes[i], -1);
        }
        if (timeline.tags.count > TAGS_CHARTED)
            put_bytes(chrome, "other tags", point->time_us, rest);

        const struct snapshot *snapshot = point->seq < 0 ? NULL : trace_snapshot(trace, point->seq);
        if (!snapshot) continue;
        const char *label = snapshot->label ?: "";
        put(chrome, "i",
            name_printf("snapshot %lld: %s", (long long)point->seq,
                        *label ? label : snapshot->reason),
            chrome->pid, point->time_us, with_totals(json_object(), &snapshot->heap),
            json_pack("{ssss}", "cat", "snapshot", "s", "p"));
    }
    timeline_free(&timeline);
}

static struct track *free_track(struct chrome *chrome, const char *kind, int64_t tid,
                                int64_t start_us) {
    for (unsigned lane = 0;; lane++) {
        uint64_t key = key_join(key_join(key_join(0, (uintptr_t)kind), (uint64_t)tid), lane);
        struct track *track = array_keyed(&chrome->tracks, &chrome->track_index, key);
        if (!track->id) {
            track->id = FIRST_OWN_ID + chrome->own_ids++;
            put_name(chrome, "thread_name", track->id,
                     name_printf("%ss of thread %lld%s", kind, (long long)tid,
                                 lane ? name_printf(" (%u)", lane + 1) : ""));
        }
        if (track->end_us - ROUNDING_US <= start_us) return track;
    }
}

static int outer_first(const void *left, const void *right) {
    const struct slice *a = left;
    const struct slice *b = right;
    int order = ORDER(a->start_us, b->start_us);
    if (!order) order = ORDER(b->end_us, a->end_us);
    return order ? order : ORDER(a->order, b->order);
}

/* Its arguments are the row's plain figures, which keep the times as they were measured. */
static void put_slice(struct chrome *chrome, int64_t track, const struct slice *slice) {
    json_t *arguments = json_object();
    const char *key;
    json_t *value;
    json_object_foreach(slice->verbatim, key, value) {
        if (json_is_number(value) || json_is_boolean(value)) json_object_set(arguments, key, value);
    }
    json_t *cause = json_object_get(slice->verbatim, "cause");
    if (cause) json_object_set(arguments, "cause", cause);
    if (*slice->class_name) json_object_set_new(arguments, "class", text_json(slice->class_name));
    put(chrome, "X", slice->name, track, slice->start_us, arguments,
        json_pack("{sI so}", "dur", (json_int_t)(slice->end_us - slice->start_us), "cat",
                  text_json(*slice->kind ? slice->kind : "hostcall")));
}

/* A slice that crosses the end of another is moved after it if rounding explains that, and is
 * otherwise cut short. */
static void put_parts(struct chrome *chrome, int64_t track, const struct record *record,
                      const struct slice *whole) {
    ARRAY(struct slice) slices = {0};
    array_each (part, &record->parts) {
        int64_t start_us = whole->start_us + part->start_us;
        struct slice slice = {start_us,   start_us + part->wall_us, slices.count,  part->name,
                              part->kind, part->class_name,         part->verbatim};
        if (part->list != PART_MODULE_LOAD) *array_add(&slices) = slice;
    }
    array_sort(&slices, outer_first);
    int64_t *ends = xcalloc(slices.count + 1, sizeof *ends);
    size_t depth = 0;
    int64_t earliest = ends[0] = whole->end_us;
    if (whole->start_us < earliest) earliest = whole->start_us;
    array_each (slice, &slices) {
        for (; depth && slice->end_us > ends[depth] && slice->start_us + ROUNDING_US >= ends[depth];
             depth--)
            if (ends[depth] > earliest) earliest = ends[depth];
        if (slice->start_us > earliest) earliest = slice->start_us;
        slice->start_us = earliest < ends[depth] ? earliest : ends[depth];
        if (slice->end_us > ends[depth]) slice->end_us = ends[depth];
        if (slice->end_us < slice->start_us) slice->end_us = slice->start_us;
        ends[++depth] = slice->end_us;
        put_slice(chrome, track, slice);
    }
    free(ends);
    free(slices.rows);
}

static void put_record(struct chrome *chrome, const struct record *record) {
    struct slice slice = {record->start_us,
                          record->start_us + record->elapsed_us,
                          0,
                          *record->name ? record->name : record->kind,
                          record->kind,
                          "",
                          record->verbatim};
    struct track *track = free_track(chrome, record->kind, record->tid, slice.start_us);
    if (slice.start_us < track->end_us) slice.start_us = track->end_us;
    if (slice.end_us < slice.start_us) slice.end_us = slice.start_us;
    track->end_us = slice.end_us;
    put_slice(chrome, track->id, &slice);
    put_parts(chrome, track->id, record, &slice);
}

static int earliest_first(const void *a, const void *b) {
    return ORDER(((const struct record *)a)->start_us, ((const struct record *)b)->start_us);
}

/* The worst records outlive the ring, so those from before it are added. */
static void put_worst_before(struct chrome *chrome, struct profile *profile, int64_t seq) {
    struct records worst = records_named(profile, records_worst(&profile->trace, NULL));
    array_sort(&worst, earliest_first);
    array_each (record, &worst)
        if (record->seq < seq) put_record(chrome, record);
    records_free(&worst);
}

static void put_records(struct chrome *chrome, struct profile *profile) {
    int64_t dropped = 0;
    for (int64_t since = 0; since >= 0;) {
        struct records some =
            records_named(profile, records_since(&profile->trace, since, RECORDS_AT_ONCE));
        if (!since) put_worst_before(chrome, profile, some.count ? some.rows[0].seq : INT64_MAX);
        array_each (record, &some) put_record(chrome, record);
        dropped = wrapping_add(dropped, some.dropped, 1);
        since = some.count && some.next > since ? some.next : -1;
        records_free(&some);
    }
    if (dropped)
        limits_add(&profile->limits, LIMIT_RECORDS_DROPPED,
                   "of %s that left the ring, only the worst are shown; --stream 1 keeps all",
                   format_counted(dropped, "record"));
}

/* Containers reuse pids, and two processes must not be drawn as one. */
static int64_t shown_pid(struct chrome *chrome, const struct trace_header *header) {
    uint64_t key = key_join(key_join(0, (uintptr_t)header->run), (uint64_t)header->pid);
    uint32_t pid = map_get(&chrome->pids, key);
    if (pid) return pid;
    pid = (uint32_t)header->pid;
    if (!pid || map_get(&chrome->pids, pid)) pid = (uint32_t)(FIRST_OWN_ID + chrome->own_ids++);
    *map_slot(&chrome->pids, pid) = pid;
    return *map_slot(&chrome->pids, key) = pid;
}

static void add(struct exporter *exporter, struct moment *moment) {
    struct chrome *chrome = exporter->state;
    const struct trace *trace = &moment->profile->trace;
    chrome->stream = exporter->stream;
    chrome->pid = shown_pid(chrome, &trace->header);
    chrome->start_us = trace->header.start_unix_us;
    put_name(chrome, "process_name", chrome->pid, trace->header.program);
    put_memory(chrome, trace);
    put_records(chrome, moment->profile);
    chrome->tracks.count = 0;
    map_free(&chrome->track_index);
}

static void finish(struct exporter *exporter) {
    struct chrome *chrome = exporter->state;
    free(chrome->tracks.rows);
    map_free(&chrome->pids);
    if (!chrome->events) return;
    fputs("\n],\"displayTimeUnit\":\"ms\",\"otherData\":", exporter->stream);
    write_value(exporter->stream, json_pack("{so}", "limits", limits_json(&exporter->limits)));
    fputs("}\n", exporter->stream);
}

const struct format chrome_format = {.name = "chrome",
                                     .whole_run = true,
                                     .figures = OF_ALL_HEAP | OF_RECORDS,
                                     .state_size = sizeof(struct chrome),
                                     .add = add,
                                     .finish = finish};

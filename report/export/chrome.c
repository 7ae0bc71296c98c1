/* Chrome's trace events, for Perfetto: memory as counters, snapshots as marks, and each frame or
 * request as a slice with its spans and hostcalls inside. Times are Unix microseconds, so that
 * processes line up. */
#include <string.h>

#include "report/export/export.h"
#include "report/memory/memory.h"
#include "report/render/json.h"
#include "report/render/text.h"
#include "report/time/records.h"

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
    json_t *row;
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
        const char *label = name_at(snapshot->line, "label");
        put(chrome, "i",
            name_printf("snapshot %lld: %s", (long long)point->seq,
                        *label ? label : snapshot->reason),
            chrome->pid, point->time_us, with_counts(json_object(), &snapshot->heap, "peak_bytes"),
            json_pack("{ssss}", "cat", "snapshot", "s", "p"));
    }
    timeline_free(&timeline);
}

static struct track *free_track(struct chrome *chrome, const char *kind, int64_t tid,
                                int64_t start_us) {
    for (unsigned lane = 0;; lane++) {
        uint64_t key = key_join(key_join(key_join(0, (uintptr_t)kind), (uint64_t)tid), lane);
        uint32_t *slot = map_slot(&chrome->track_index, key);
        if (!*slot) {
            int64_t id = FIRST_OWN_ID + chrome->own_ids++;
            *array_add(&chrome->tracks) = (struct track){.id = id};
            *slot = (uint32_t)chrome->tracks.count;
            put_name(chrome, "thread_name", id,
                     name_printf("%ss of thread %lld%s", kind, (long long)tid,
                                 lane ? name_printf(" (%u)", lane + 1) : ""));
        }
        struct track *track = &chrome->tracks.rows[*slot - 1];
        if (track->end_us - ROUNDING_US <= start_us) return track;
    }
}

static int64_t time_at(const json_t *row, const char *key) {
    int64_t time_us = integer_at(row, key);
    return time_us < 0 || time_us > INT64_MAX / 8 ? 0 : time_us;
}

static int outer_first(const void *left, const void *right) {
    const struct slice *a = left;
    const struct slice *b = right;
    int order = ORDER(a->start_us, b->start_us);
    if (!order) order = ORDER(b->end_us, a->end_us);
    return order ? order : ORDER(a->order, b->order);
}

/* Its arguments are the row's plain figures, which keep the times as they were measured. */
static void put_slice(struct chrome *chrome, int64_t track, const struct slice *slice,
                      const char *name) {
    json_t *arguments = json_object();
    const char *key;
    json_t *value;
    json_object_foreach(slice->row, key, value) {
        if (json_is_number(value) || json_is_boolean(value)) json_object_set(arguments, key, value);
    }
    const char *kind = name_at(slice->row, "kind");
    put(chrome, "X", name, track, slice->start_us, arguments,
        json_pack("{sI so}", "dur", (json_int_t)(slice->end_us - slice->start_us), "cat",
                  text_json(*kind ? kind : "hostcall")));
}

/* A slice that crosses the end of another is moved after it if rounding explains that, and is
 * otherwise cut short. */
static void put_insides(struct chrome *chrome, int64_t track, const struct slice *record) {
    static const char *const lists[] = {"spans", "client_operations", "operations"};
    ARRAY(struct slice) slices = {0};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        const json_t *rows = json_object_get(record->row, lists[list]);
        for (size_t i = 0; i < json_array_size(rows); i++) {
            json_t *row = json_array_get(rows, i);
            int64_t start_us = record->start_us + time_at(row, "start_us");
            struct slice slice = {start_us, start_us + time_at(row, "wall_us"), slices.count, row};
            *array_add(&slices) = slice;
        }
    }
    array_sort(&slices, outer_first);
    int64_t *ends = xcalloc(slices.count + 1, sizeof *ends);
    size_t depth = 0;
    int64_t earliest = ends[0] = record->end_us;
    if (record->start_us < earliest) earliest = record->start_us;
    array_each (slice, &slices) {
        for (; depth && slice->end_us > ends[depth] && slice->start_us + ROUNDING_US >= ends[depth];
             depth--)
            if (ends[depth] > earliest) earliest = ends[depth];
        if (slice->start_us > earliest) earliest = slice->start_us;
        slice->start_us = earliest < ends[depth] ? earliest : ends[depth];
        if (slice->end_us > ends[depth]) slice->end_us = ends[depth];
        if (slice->end_us < slice->start_us) slice->end_us = slice->start_us;
        ends[++depth] = slice->end_us;
        put_slice(chrome, track, slice, name_at(slice->row, "name"));
    }
    free(ends);
    free(slices.rows);
}

static void put_record(struct chrome *chrome, json_t *record) {
    const char *kind = name_at(record, "kind");
    const char *name = name_at(record, "name");
    struct slice slice = {.start_us = time_at(record, "start_us"), .row = record};
    slice.end_us =
        slice.start_us +
        time_at(record, json_object_get(record, "elapsed_us") ? "elapsed_us" : "wall_us");
    struct track *track = free_track(chrome, kind, integer_at(record, "tid"), slice.start_us);
    if (slice.start_us < track->end_us) slice.start_us = track->end_us;
    if (slice.end_us < slice.start_us) slice.end_us = slice.start_us;
    track->end_us = slice.end_us;
    put_slice(chrome, track->id, &slice, *name ? name : kind);
    put_insides(chrome, track->id, &slice);
}

/* The worst records outlive the ring, so those from before it are added. */
static void put_worst_before(struct chrome *chrome, const struct trace *trace, int64_t seq) {
    json_t *worst = records_worst(trace, "frame");
    json_t *requests = records_worst(trace, "request");
    json_array_extend(worst, requests);
    ARRAY(struct slice) older = {0};
    for (size_t i = 0; i < json_array_size(worst); i++) {
        json_t *record = json_array_get(worst, i);
        if (integer_at(record, "seq") < seq)
            *array_add(&older) =
                (struct slice){.start_us = time_at(record, "start_us"), .row = record};
    }
    array_sort(&older, outer_first);
    array_each (slice, &older) put_record(chrome, slice->row);
    free(older.rows);
    json_decref(requests);
    json_decref(worst);
}

static void put_records(struct chrome *chrome, struct profile *profile) {
    int64_t dropped = 0;
    for (int64_t since = 0; since >= 0;) {
        json_t *page = records_read(&profile->trace, since, RECORDS_AT_ONCE);
        const json_t *records = json_object_get(page, "records");
        size_t count = json_array_size(records);
        if (!since)
            put_worst_before(chrome, &profile->trace,
                             count ? integer_at(json_array_get(records, 0), "seq") : INT64_MAX);
        for (size_t i = 0; i < count; i++) put_record(chrome, json_array_get(records, i));
        dropped = wrapping_add(dropped, integer_at(page, "dropped"), 1);
        since = count && integer_at(page, "next") > since ? integer_at(page, "next") : -1;
        json_decref(page);
    }
    if (dropped)
        limits_add(&profile->limits, "records_dropped",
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

static void add(struct exporter *exporter, struct source *source) {
    struct chrome *chrome = exporter->state;
    const struct trace *trace = &source->moment.profile->trace;
    chrome->stream = exporter->stream;
    chrome->pid = shown_pid(chrome, &trace->header);
    chrome->start_us = trace->header.start_unix_us;
    put_name(chrome, "process_name", chrome->pid, trace->header.program);
    put_memory(chrome, trace);
    put_records(chrome, source->moment.profile);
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
                                     .state_size = sizeof(struct chrome),
                                     .add = add,
                                     .finish = finish};

/* Summaries and differences. */
#include "report/answers/blindness.h"
#include "report/answers/limits.h"
#include "report/answers/pool_limits.h"
#include "report/json/json.h"

/* An object whose members go one by one to a stream, or else into `object`. */
struct writer {
    FILE *stream;
    bool started;
    json_t *object;
    size_t top;           /* of the rows of a table, how many go into `object` */
    int64_t sample_bytes; /* if rows are estimates, whose errors are to be given */
    bool merged;          /* rows are totals over processes */
};

static void write_key(struct writer *writer, const char *key) {
    fprintf(writer->stream, "%c\"%s\":", writer->started ? ',' : '{', key);
    writer->started = true;
}

/* Takes the value over. */
static void write_member(struct writer *writer, const char *key, json_t *value) {
    if (writer->object) {
        json_object_set_new(writer->object, key, value);
    } else {
        write_key(writer, key);
        write_value(writer->stream, value);
    }
}

/* Takes the object over. */
static void write_members(struct writer *writer, json_t *object) {
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        write_member(writer, json_object_iter_key(at), json_incref(json_object_iter_value(at)));
    json_decref(object);
}

/* A writer for the member `merged`, to be ended with end_merged. */
static struct writer begin_merged(struct writer *outer, int64_t sample_bytes) {
    struct writer inner = {
        .stream = outer->stream, .top = outer->top, .sample_bytes = sample_bytes, .merged = true};
    if (outer->object)
        write_member(outer, "merged", inner.object = json_object());
    else
        write_key(outer, "merged");
    return inner;
}

static void end_merged(const struct writer *inner) {
    if (!inner->object) fputc('}', inner->stream);
}

static json_t *with_errors(const struct writer *writer, json_t *object,
                           const struct counts *counts) {
    if (writer->merged) set_integer(object, "left_bytes", counts->left_bytes);
    if (!writer->sample_bytes) return object;
    set_integer(object, "live_error_bytes",
                estimate_error(writer->sample_bytes, counts->live_bytes));
    if (writer->merged)
        set_integer(object, "left_error_bytes",
                    estimate_error(writer->sample_bytes, counts->left_bytes));
    set_integer(object, "peak_error_bytes",
                estimate_error(writer->sample_bytes, counts->at_peak_bytes));
    set_integer(object, "alloc_error_bytes",
                estimate_error(writer->sample_bytes, counts->alloc_bytes));
    return object;
}

static json_t *table_row_json(const struct writer *writer, const struct row *row,
                              enum grouping grouping) {
    json_t *object = with_errors(writer, row_json(row, grouping), &row->counts);
    if (writer->merged) set_integer(object, "processes", row->holders);
    return object;
}

static void write_table(struct writer *writer, const char *key, const struct table *table,
                        enum grouping grouping) {
    if (writer->object) {
        json_t *rows = json_array();
        for (const struct row *row = table->rows;
             json_array_size(rows) < table->count && json_array_size(rows) < writer->top; row++)
            json_array_append_new(rows, table_row_json(writer, row, grouping));
        write_member(writer, key, rows);
        count_omitted(writer->object, key, table->count - json_array_size(rows));
        return;
    }
    write_key(writer, key);
    fputc('[', writer->stream);
    array_each (row, table) {
        if (row != table->rows) fputc(',', writer->stream);
        write_value(writer->stream, table_row_json(writer, row, grouping));
    }
    fputc(']', writer->stream);
}

static void write_tables(struct writer *writer, const struct table *tables, unsigned wanted) {
    for (enum grouping by = 0; by < GROUPING_COUNT; by++)
        if ((wanted | groupings_usual()) & KEY(by))
            write_table(writer, groupings[by].json_key, &tables[by], by);
}

static json_t *snapshots_json(const struct trace *trace) {
    json_t *rows = json_array();
    array_each (snapshot, &trace->snapshots)
        json_array_append_new(
            rows, json_pack("{sI so so* so* sI}", "seq", (json_int_t)snapshot->seq, "reason",
                            text_json(snapshot->reason), "label",
                            snapshot->label ? text_json(snapshot->label) : NULL, "time_us",
                            snapshot->has_time ? json_integer(snapshot->time_us) : NULL,
                            "live_bytes", (json_int_t)snapshot->heap.live_bytes));
    return rows;
}

static void write_processes(struct writer *writer, const struct subject *subject) {
    json_t *rows = json_array();
    array_each (member, &subject->members) {
        json_t *row = process_json(&member->header, member->path, member->fate, member->signal);
        set_integer(row, "depth", (int64_t)member->depth);
        set_integer(row, "inherited_bytes", member->inherited_bytes);
        json_array_append_new(rows, with_totals(row, &member->heap));
    }
    write_member(writer, "processes", rows);
    write_table(writer, "run_tags", &subject->tags, BY_TAG);
}

static json_t *scene_json(const struct scene *scene) {
    json_t *object = json_pack("{sI sI so*}", "running", (json_int_t)scene->count[PRESENCE_RUNNING],
                               "ended", (json_int_t)scene->count[PRESENCE_ENDED], "label",
                               scene->label ? text_json(scene->label) : NULL);
    if (scene->seq != SEQ_DEFAULT && !scene->label) set_integer(object, "seq", scene->seq);
    return object;
}

static void write_blind_spot(struct writer *writer, const struct limits *limits) {
    const struct limit *limit = blind_spot(limits);
    if (limit)
        write_member(writer, "blind_spot",
                     json_pack("{ss so}", "code", limit->code, "text", text_json(limit->text)));
}

static void write_scene(struct writer *writer, struct summary *summary) {
    const struct scene *scene = &summary->scene;
    write_members(writer, scene_json(scene));
    json_t *heap = with_errors(writer, with_totals(json_object(), &scene->heap), &scene->heap);
    set_integer(heap, "peak_most_bytes", scene->peak_most_bytes);
    write_member(writer, "heap", heap);
    write_blind_spot(writer, &summary->limits);
    write_tables(writer, summary->tables, summary->wanted);
    write_members(writer, memory_json(&summary->memory, summary->wanted & KEY(BY_STACK)));
    write_members(writer, merged_timing_json(summary));
    write_member(writer, "limits", limits_json(summary_limits(summary)));
}

static void write_merged_summary(struct writer *outer, struct summary *summary) {
    struct writer writer = begin_merged(outer, summary->scene.sample_bytes);
    write_scene(&writer, summary);
    end_merged(&writer);
}

static void write_summary(struct writer *writer, struct summary *summary, struct summary *merged) {
    const struct moment *moment = &summary->moment;
    const struct trace *trace = &moment->profile->trace;
    writer->sample_bytes = trace->header.sample_bytes;
    write_member(writer, "process", trace_json(trace));
    write_member(writer, "seq", json_integer(moment->snapshot->seq));
    write_member(writer, "heap",
                 with_errors(writer, with_totals(json_object(), &moment->heap), &moment->heap));
    write_blind_spot(writer, &summary->limits);
    write_members(writer, json_incref(moment->snapshot->verbatim));
    write_tables(writer, summary->tables, summary->wanted);
    write_members(writer, memory_json(&summary->memory, summary->wanted & KEY(BY_STACK)));
    write_members(writer, timing_json(summary));
    write_member(writer, "snapshots", snapshots_json(trace));
    if (summary->subject->folder) write_processes(writer, summary->subject);
    summary_limits(summary);
    if (merged) {
        write_merged_summary(writer, merged);
        limits_keep_pooled(&summary->limits, &merged->limits);
    }
    write_member(writer, "limits", limits_json(&summary->limits));
}

static json_t *shifts_json(const struct writer *writer, const struct difference *difference) {
    json_t *rows = json_array();
    array_each (shift, &difference->shifts) {
        const struct member *member = shift->member;
        json_t *row = process_json(&member->header, member->path, member->fate, member->signal);
        json_object_set_new(row, "started", json_boolean(shift->started));
        json_object_set_new(row, "ended", json_boolean(shift->ended));
        json_array_append_new(
            rows, with_errors(writer, with_counts(row, &shift->change), &shift->change));
    }
    return rows;
}

static void write_merged_difference(struct writer *outer, struct difference *difference) {
    struct writer writer = begin_merged(outer, 0);
    write_member(&writer, "from", scene_json(&difference->before.scene));
    write_member(&writer, "to", scene_json(&difference->after.scene));
    json_t *heap =
        with_errors(&writer, with_totals(json_object(), &difference->change), &difference->change);
    write_members(&writer, json_incref(heap));
    write_member(&writer, "heap", heap);
    write_members(&writer, footprint_change_json(&difference->footprint));
    write_tables(&writer, difference->tables, difference->wanted);
    if (difference->one_run) {
        write_members(&writer, timing_totals_json(&difference->timing));
        write_member(&writer, "processes", shifts_json(&writer, difference));
    }
    write_member(&writer, "limits", limits_json(difference_limits(difference)));
    end_merged(&writer);
}

static void write_difference(struct writer *writer, struct difference *difference,
                             struct difference *merged) {
    write_member(writer, "from", json_integer(difference->from.snapshot->seq));
    write_member(writer, "to", json_integer(difference->to.snapshot->seq));
    write_member(writer, "from_process", trace_json(&difference->from.profile->trace));
    write_member(writer, "to_process", trace_json(&difference->to.profile->trace));
    write_members(writer, with_totals(json_object(), &difference->change));
    write_members(writer, footprint_change_json(&difference->footprint));
    write_tables(writer, difference->tables, difference->wanted);
    difference_limits(difference);
    if (merged) {
        write_merged_difference(writer, merged);
        limits_keep_pooled(&difference->limits, &merged->limits);
    }
    write_member(writer, "limits", limits_json(&difference->limits));
}

void write_summary_json(FILE *stream, struct summary *summary, struct summary *merged) {
    write_summary(&(struct writer){.stream = stream}, summary, merged);
    fputs("}\n", stream);
}

void write_merged_json(FILE *stream, struct summary *merged) {
    struct writer writer = {
        .stream = stream, .sample_bytes = merged->scene.sample_bytes, .merged = true};
    write_member(&writer, "process", trace_json(&merged->moment.profile->trace));
    write_processes(&writer, merged->subject);
    write_scene(&writer, merged);
    fputs("}\n", stream);
}

void write_difference_json(FILE *stream, struct difference *difference, struct difference *merged) {
    write_difference(&(struct writer){.stream = stream}, difference, merged);
    fputs("}\n", stream);
}

json_t *summary_json(struct summary *summary, struct summary *merged, size_t top) {
    struct writer writer = {.object = json_object(), .top = top};
    write_summary(&writer, summary, merged);
    return writer.object;
}

json_t *difference_json(struct difference *difference, struct difference *merged, size_t top) {
    struct writer writer = {.object = json_object(), .top = top};
    write_difference(&writer, difference, merged);
    return writer.object;
}

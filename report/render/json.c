/* Answers as JSON. docs/usage.md lists the keys. */
#include "report/render/json.h"
#include "report/memory/render.h"

#include "report/analysis/estimate.h"
#include "report/render/render.h"

/* Deeper than any stack that the library records. */
enum { CALLS_MAX = 4096 };

/* An object whose members are written one by one. */
struct writer {
    FILE *stream;
    bool started;
    int64_t sample_bytes; /* if rows are estimates, whose errors are to be given */
};

/* Only ASCII, so that no control character in a name can reach a terminal. */
void write_value(FILE *stream, json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    fputs(text ? text : "null", stream);
    free(text);
    json_decref(value);
}

static void write_key(struct writer *writer, const char *key) {
    fprintf(writer->stream, "%c\"%s\":", writer->started ? ',' : '{', key);
    writer->started = true;
}

/* Takes the value over. An absent one is left out. */
static void write_member(struct writer *writer, const char *key, json_t *value) {
    if (!value) return;
    write_key(writer, key);
    write_value(writer->stream, value);
}

/* Takes the object over. */
static void write_members(struct writer *writer, json_t *object) {
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        write_member(writer, json_object_iter_key(at), json_incref(json_object_iter_value(at)));
    json_decref(object);
}

/* A symbol or path need not be UTF-8. */
json_t *text_json(const char *text) {
    json_t *string = json_string(text);
    return string ? string : json_string(printable(text));
}

void set_integer(json_t *object, const char *key, int64_t value) {
    json_object_set_new_nocheck(object, key, json_integer(value));
}

json_t *with_counts(json_t *object, const struct counts *counts, const char *peak_key) {
    set_integer(object, "live_bytes", counts->live_bytes);
    set_integer(object, "live_blocks", counts->live_blocks);
    set_integer(object, peak_key, counts->at_peak_bytes);
    set_integer(object, "allocs", counts->allocs);
    set_integer(object, "alloc_bytes", counts->alloc_bytes);
    set_integer(object, "temporary", counts->temporary);
    return object;
}

json_t *place_json(const struct place *place, bool with_line) {
    json_t *object = json_pack("{soso}", "function", text_json(place->function), "module",
                               text_json(place->module));
    if (place->file) json_object_set_new(object, "file", text_json(place->file));
    if (place->file && with_line) set_integer(object, "line", place->line);
    if (place->inlined) json_object_set_new(object, "inlined", json_true());
    return object;
}

static json_t *calls_json(const struct row *row) {
    json_t *calls = json_array();
    if (!row->profile) return calls;
    const struct node *nodes = row->profile->stacks.nodes.rows;
    for (uint32_t node = row->node; node && json_array_size(calls) < CALLS_MAX;
         node = nodes[node].parent) {
        const struct place *place = symbols_places(row->profile->symbols, nodes[node].call);
        do json_array_append_new(calls, place_json(place, true));
        while (place++->inlined);
    }
    return calls;
}

json_t *row_json(const struct row *row, enum grouping grouping) {
    const struct tally *tally = &row->tally;
    const char *name_key = grouping == BY_TAG || grouping == BY_THREAD ? "name" : "function";
    json_t *object = row->place ? place_json(row->place, !row->several_lines)
                                : json_pack("{so}", name_key, text_json(tally->name));
    if (grouping == BY_THREAD) {
        set_integer(object, "tid", tally->tid);
        set_integer(object, "count", tally->count);
        json_object_set_new(object, "finished", json_boolean(tally->finished));
    }
    with_counts(object, &tally->counts, "at_peak_bytes");
    if (grouping == BY_STACK) json_object_set_new(object, "calls", calls_json(row));
    return object;
}

static json_t *with_errors(const struct writer *writer, json_t *object,
                           const struct counts *counts) {
    if (!writer->sample_bytes) return object;
    set_integer(object, "live_error_bytes",
                estimate_error(writer->sample_bytes, counts->live_bytes));
    set_integer(object, "peak_error_bytes",
                estimate_error(writer->sample_bytes, counts->at_peak_bytes));
    set_integer(object, "alloc_error_bytes",
                estimate_error(writer->sample_bytes, counts->alloc_bytes));
    return object;
}

static void write_table(struct writer *writer, const char *key, const struct table *table,
                        enum grouping grouping) {
    write_key(writer, key);
    fputc('[', writer->stream);
    array_each (row, table) {
        if (row != table->rows) fputc(',', writer->stream);
        write_value(writer->stream,
                    with_errors(writer, row_json(row, grouping), &row->tally.counts));
    }
    fputc(']', writer->stream);
}

static void write_tables(struct writer *writer, const struct table *tables, bool with_stacks) {
    write_table(writer, "tags", &tables[BY_TAG], BY_TAG);
    write_table(writer, "threads", &tables[BY_THREAD], BY_THREAD);
    write_table(writer, "sites", &tables[BY_SITE], BY_SITE);
    if (with_stacks) write_table(writer, "stacks", &tables[BY_STACK], BY_STACK);
}

json_t *limits_json(const struct limits *limits) {
    json_t *rows = json_array();
    array_each (limit, limits)
        json_array_append_new(rows, json_pack("{soso}", "code", text_json(limit->code), "text",
                                              text_json(limit->text)));
    return rows;
}

static void finish(struct writer *writer, const struct limits *limits) {
    write_member(writer, "limits", limits_json(limits));
    fputs("}\n", writer->stream);
}

static json_t *process_json(const struct trace_header *header, const char *path, enum fate fate,
                            int signal) {
    static const char *const states[] = {[FATE_UNKNOWN] = "unknown",
                                         [FATE_RUNNING] = "running",
                                         [FATE_EXITED] = "exited",
                                         [FATE_EXECED] = "exec",
                                         [FATE_DIED] = "died"};
    json_t *object = json_pack("{so sI sI so sb ss so}", "program", text_json(header->program),
                               "pid", (json_int_t)header->pid, "ppid", (json_int_t)header->ppid,
                               "run", text_json(header->run), "forked", header->forked, "state",
                               states[fate], "trace", text_json(path));
    if (signal) set_integer(object, "signal", signal);
    if (header->sample_bytes) set_integer(object, "sample_bytes", header->sample_bytes);
    return object;
}

json_t *trace_json(const struct trace *trace) {
    return process_json(&trace->header, trace->path, trace->fate, trace->signal);
}

static json_t *snapshots_json(const struct trace *trace) {
    json_t *rows = json_array();
    array_each (snapshot, &trace->snapshots)
        json_array_append_new(rows,
                              json_pack("{sI so sO* sO* sI}", "seq", (json_int_t)snapshot->seq,
                                        "reason", text_json(snapshot->reason), "label",
                                        json_object_get(snapshot->line, "label"), "time_us",
                                        json_object_get(snapshot->line, "time_us"), "live_bytes",
                                        (json_int_t)snapshot->heap.live_bytes));
    return rows;
}

static void write_processes(struct writer *writer, const struct subject *subject) {
    json_t *rows = json_array();
    array_each (member, &subject->members) {
        json_t *row = process_json(&member->header, member->path, member->fate, member->signal);
        set_integer(row, "depth", (int64_t)member->depth);
        set_integer(row, "inherited_bytes", member->inherited_bytes);
        json_array_append_new(rows, with_counts(row, &member->heap, "peak_bytes"));
    }
    write_member(writer, "processes", rows);
    write_table(writer, "run_tags", &subject->tags, BY_TAG);
}

void write_summary_json(FILE *stream, const struct summary *summary, bool with_stacks) {
    static const char *const passed_on[] = {"rss_bytes", "own_bytes", "allocator",
                                            "sizes",     "inherited", "hooks"};
    const struct moment *moment = &summary->moment;
    struct writer writer = {.stream = stream,
                            .sample_bytes = moment->profile->trace.header.sample_bytes};
    write_member(&writer, "process", trace_json(&moment->profile->trace));
    write_member(&writer, "seq", json_integer(moment->snapshot->seq));
    write_member(&writer, "heap",
                 with_errors(&writer, with_counts(json_object(), &moment->heap, "peak_bytes"),
                             &moment->heap));
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        write_member(&writer, passed_on[i],
                     json_incref(json_object_get(moment->snapshot->line, passed_on[i])));
    write_tables(&writer, summary->tables, with_stacks);
    write_member(&writer, "rss", rss_json(&summary->memory.rss));
    write_member(&writer, "mappings", mappings_json(&summary->memory.mappings, with_stacks));
    write_member(&writer, "timeline", timeline_json(&summary->memory.timeline));
    write_member(&writer, "growth", growth_json(&summary->memory.growth));
    json_t *timing = json_object();
    timing_add_json(&summary->timing, &moment->profile->trace, timing);
    write_members(&writer, timing);
    write_member(&writer, "snapshots", snapshots_json(&moment->profile->trace));
    if (summary->subject->members.count) write_processes(&writer, summary->subject);
    finish(&writer, &summary->limits);
}

void write_difference_json(FILE *stream, const struct difference *difference, bool with_stacks) {
    struct writer writer = {.stream = stream};
    write_member(&writer, "from", json_integer(difference->from.snapshot->seq));
    write_member(&writer, "to", json_integer(difference->to.snapshot->seq));
    write_member(&writer, "from_process", trace_json(&difference->from.profile->trace));
    write_member(&writer, "to_process", trace_json(&difference->to.profile->trace));
    write_members(&writer, with_counts(json_object(), &difference->change, "peak_bytes"));
    write_tables(&writer, difference->tables, with_stacks);
    finish(&writer, &difference->limits);
}

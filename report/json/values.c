#include "report/json/values.h"

#include "report/base/printable.h"

/* Deeper than any stack that the library records. */
enum { CALLS_SHOWN = 4096 };

/* Only ASCII, so that no control character in a name can reach a terminal. */
void write_value(FILE *stream, json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    fputs(text ? text : "null", stream);
    free(text);
    json_decref(value);
}

/* A symbol or path need not be UTF-8. */
json_t *text_json(const char *text) {
    json_t *string = json_string(text);
    return string ? string : json_string(printable(text));
}

void set_integer(json_t *object, const char *key, int64_t value) {
    json_object_set_new_nocheck(object, key, json_integer(value));
}

void count_omitted(json_t *object, const char *key, size_t count) {
    if (!count) return;
    const char *counter = name_printf("%s_omitted", key);
    json_int_t earlier = json_integer_value(json_object_get(object, counter));
    json_object_set_new(object, counter, json_integer(earlier + (json_int_t)count));
}

json_t *with_counts(json_t *object, const struct counts *counts) {
    for (enum counter id = 0; id < COUNTER_COUNT; id++)
        set_integer(object, counters[id].key, counts->of[id]);
    return object;
}

json_t *with_totals(json_t *object, const struct counts *counts) {
    for (enum counter id = 0; id < COUNTER_COUNT; id++)
        set_integer(object, counter_key_of_total(id), counts->of[id]);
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
    struct stack_walk walk = {
        .profile = row->profile, .node = row->node, .calls_left = CALLS_SHOWN};
    while (stack_next(&walk)) json_array_append_new(calls, place_json(walk.place, true));
    return calls;
}

json_t *row_json(const struct row *row, enum grouping grouping) {
    const char *name_key = grouping == BY_SITE || grouping == BY_STACK ? "function" : "name";
    json_t *object = row->site ? place_json(row->site, !row->several_lines)
                               : json_pack("{so}", name_key, text_json(row->name));
    if (grouping == BY_THREAD) {
        set_integer(object, "tid", row->thread.tid);
        set_integer(object, "count", row->thread.count);
        json_object_set_new(object, "finished", json_boolean(row->thread.finished));
    }
    with_counts(object, &row->counts);
    if (grouping == BY_STACK) json_object_set_new(object, "calls", calls_json(row));
    if (grouping == BY_STACK && row->node &&
        stack_follows_frame_pointers(&row->profile->stacks, row->node))
        json_object_set_new(object, "frame_pointers", json_true());
    return object;
}

json_t *limits_json(const struct limits *limits) {
    json_t *rows = json_array();
    array_each (limit, limits)
        json_array_append_new(rows, json_pack("{soso}", "code", text_json(limit->code), "text",
                                              text_json(limit->text)));
    return rows;
}

json_t *process_json(const struct trace_header *header, const char *path, enum fate fate,
                     int signal) {
    static const char *const states[] = {
        [FATE_UNKNOWN] = "unknown", [FATE_RUNNING] = "running", [FATE_EXITED] = "exited",
        [FATE_EXECED] = "exec",     [FATE_DIED] = "died",       [FATE_DETACHED] = "detached"};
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

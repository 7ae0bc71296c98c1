#include "tests/support/trace.h"

#include <criterion/criterion.h>
#include <string.h>

static json_t *parse_span(const char *source, size_t length) {
    json_error_t error;
    json_t *value = json_loadb(source, length, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
    if (!json_is_object(value))
        cr_assert_fail("not a JSON object (%s): %.500s", error.text, source);
    return value;
}

json_t *parse_json(const char *source) {
    return keep_for_test(parse_span(source, strlen(source)));
}

json_t *json_printed_by(struct outcome outcome) {
    assert_succeeded(outcome);
    return parse_json(outcome.out);
}

/* Leaves *source at what follows the last whole line. */
static json_t *parse_whole_lines(const char **source) {
    json_t *lines = keep_for_test(json_array());
    for (const char *end; (end = strchr(*source, '\n')); *source = end + 1)
        json_array_append_new(lines, parse_span(*source, (size_t)(end - *source)));
    return lines;
}

json_t *load_trace(const char *path) {
    const char *rest = read_file(path);
    json_t *trace = parse_whole_lines(&rest);
    cr_assert(*rest == '\0', "%s ends in mid-line: %.200s", path, rest);
    return trace;
}

json_t *load_only_trace(void) {
    return load_trace(only_path("heaptag.out/*.jsonl"));
}

static bool has_string(json_t *object, const char *key, const char *value) {
    const char *found = json_string_value(json_object_get(object, key));
    return found && strcmp(found, value) == 0;
}

json_t *lines_of_kind(json_t *trace, const char *kind) {
    json_t *lines = keep_for_test(json_array());
    for (size_t i = 0; i < json_array_size(trace); i++)
        if (has_string(json_array_get(trace, i), "kind", kind))
            json_array_append(lines, json_array_get(trace, i));
    return lines;
}

json_t *trace_header(json_t *trace) {
    cr_assert(has_string(json_array_get(trace, 0), "kind", "header"), "the trace has no header");
    return json_array_get(trace, 0);
}

static json_t *find_numbered(json_t *lines, const char *key, json_int_t number) {
    for (size_t i = 0; i < json_array_size(lines); i++)
        if (number_at(json_array_get(lines, i), key) == number) return json_array_get(lines, i);
    return NULL;
}

json_t *snapshot_numbered(json_t *trace, json_int_t seq) {
    json_t *snapshot = find_numbered(lines_of_kind(trace, "snapshot"), "seq", seq);
    cr_assert(snapshot, "no snapshot %lld", seq);
    return snapshot;
}

json_t *snapshot_labelled(json_t *trace, const char *label) {
    json_t *snapshot = find_where(lines_of_kind(trace, "snapshot"), "label", label);
    cr_assert(snapshot, "no snapshot labelled %s", label);
    return snapshot;
}

json_t *last_snapshot(json_t *trace) {
    json_t *snapshots = lines_of_kind(trace, "snapshot");
    cr_assert(json_array_size(snapshots) > 0, "the trace has no snapshot");
    return json_array_get(snapshots, json_array_size(snapshots) - 1);
}

static json_t *load_so_far(const char *path) {
    const char *source = file_exists(path) ? read_file(path) : "";
    return parse_whole_lines(&source);
}

json_t *wait_for_snapshot(const char *path, json_int_t seq) {
    wait_until(find_numbered(lines_of_kind(load_so_far(path), "diff"), "to", seq));
    return load_so_far(path);
}

const char *shown_json(json_t *value) {
    if (!value) return "nothing";
    return text("%.1500s", (char *)keep_for_test(json_dumps(value, JSON_ENCODE_ANY)));
}

json_t *member(json_t *object, const char *key) {
    json_t *value = json_object_get(object, key);
    if (!value) cr_assert_fail("no %s in %s", key, shown_json(object));
    return value;
}

json_int_t number_at(json_t *object, const char *key) {
    json_t *value = member(object, key);
    if (!json_is_integer(value)) cr_assert_fail("%s is no integer in %s", key, shown_json(object));
    return json_integer_value(value);
}

const char *string_at(json_t *object, const char *key) {
    json_t *value = member(object, key);
    if (!json_is_string(value)) cr_assert_fail("%s is no string in %s", key, shown_json(object));
    return json_string_value(value);
}

json_t *find_where(json_t *rows, const char *key, const char *value) {
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (has_string(json_array_get(rows, i), key, value)) return json_array_get(rows, i);
    return NULL;
}

json_t *find_row(json_t *object, const char *table, const char *name) {
    const char *key = "name";
    if (strcmp(table, "sites") == 0) key = "function";
    if (strcmp(table, "limits") == 0) key = "code";
    return find_where(json_object_get(object, table), key, name);
}

json_t *row(json_t *object, const char *table, const char *name) {
    json_t *found = find_row(object, table, name);
    if (!found)
        cr_assert_fail("no %s among the %s: %s", name, table, shown_json(member(object, table)));
    return found;
}

json_int_t column_sum(json_t *object, const char *table, const char *key) {
    json_t *rows = member(object, table);
    json_int_t sum = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        sum += number_at(json_array_get(rows, i), key);
    return sum;
}

void assert_rows_sum_to_totals(json_t *snapshot) {
    for (const char *const *key = LIST("live_bytes", "live_blocks", "allocs", "alloc_bytes"); *key;
         key++) {
        assert_number(snapshot, *key, column_sum(snapshot, "tags", *key));
        assert_number(snapshot, *key, column_sum(snapshot, "threads", *key));
    }
}

/* docs/trace.schema.json, applied by Debian's validator to traces that the library writes. */
#include <signal.h>

#include "tests/support/harness.h"

static json_t *published_schema(void) {
    return parse_json(read_file(project_path("docs/trace.schema.json")));
}

/* Forbids the keys and words that the schema does not list, so that it has to keep up with the
 * writer. */
static void make_strict(json_t *schema) {
    const char *key;
    size_t index;
    json_t *part;
    json_object_foreach(schema, key, part) make_strict(part);
    json_array_foreach(schema, index, part) make_strict(part);
    if (json_object_get(schema, "required"))
        json_object_set(schema, "additionalProperties", json_false());
    if ((part = json_object_get(schema, "examples"))) json_object_set(schema, "enum", part);
}

/* One run of the validator for all the lines. Its errors are lines of "INDEX MESSAGE". */
static struct outcome validate(json_t *schema, json_t *lines) {
    json_t *whole = json_pack("{s:O, s:O, s:o}", "$schema", member(schema, "$schema"), "$defs",
                              member(schema, "$defs"), "items", json_copy(schema));
    json_object_del(member(whole, "items"), "$schema");
    cr_assert(json_dump_file(whole, "schema.json", 0) == 0 &&
              json_dump_file(lines, "lines.json", 0) == 0);
    return run(needs_program("jsonschema"), "--error-format",
               "line {error.absolute_path[0]}: {error.message}\n", "--instance", "lines.json",
               "schema.json");
}

static json_t *real_lines(void) {
    const char *known = fixture("formats/known");
    assert_succeeded(run_heaptag("run", "--out", "out", "--interval", "1ms", "--hostcall-cpu", "1",
                                 "--thread-runtime", "1", "--rule", "span *work", "--rule",
                                 "span main", "--rule", "span _start", "--", known, "forked"));
    assert_status(run_heaptag("run", "--out", "out", "--stacks", "sampled", "--", known, "killed"),
                  128 + SIGKILL);
    assert_succeeded(run_heaptag(
        "run", "--out", "out", "--stream", "1", "--cost", "cpu", "--interval", "1ms", "--",
        needs_program("sqlite3"),
        ":memory:", "SELECT length(group_concat(value)) FROM generate_series(1, 200000)"));
    assert_succeeded(
        run_heaptag("run", "--out", "out", "--leaks", "1", "--", fixture("leaks/shop")));
    /* A request that loads a module and calls a database. */
    assert_succeeded(
        run_heaptag("run", "--out", "out", "--stacks", "caller", "--rule", "request Py_RunMain",
                    "--", needs_program("python3"), "-c",
                    "import _sqlite3; _sqlite3.connect(':memory:').execute('SELECT 1')"));
    assert_succeeded(run("cp", "-R", project_path("tests/formats/1/."), "out"));
    json_t *lines = json_array();
    struct paths traces = find_paths("out/*.jsonl");
    for (size_t i = 0; i < traces.count; i++) json_array_extend(lines, load_trace(traces.path[i]));
    return lines;
}

Test(schema, real_traces_have_every_kind_of_line_and_nothing_that_it_leaves_out) {
    json_t *schema = published_schema(), *lines = real_lines(), *kinds = json_array(), *branch;
    size_t index;
    json_array_foreach(member(schema, "allOf"), index, branch) {
        json_t *kind = member(member(member(member(branch, "if"), "properties"), "kind"), "const");
        cr_expect(find_where(lines, "kind", json_string_value(kind)), "no line of kind %s",
                  json_string_value(kind));
        json_array_append(kinds, kind);
    }
    assert_contains(read_file(only_path("out/python3.*.jsonl")), "\"client_operations\"");
    json_object_set(member(member(schema, "properties"), "kind"), "enum", kinds);
    make_strict(member(schema, "$defs"));
    assert_succeeded(validate(schema, lines));
}

static json_t *lines_of(const char *source) {
    return load_trace(write_file("written.jsonl", source));
}

Test(schema, it_rejects_wrong_lines_and_allows_what_a_later_version_may_add) {
    json_t *wrong = lines_of(
        "{\"seq\": 1}\n"
        "{\"kind\": \"ending\"}\n"
        "{\"kind\": \"ending\", \"signal\": \"KILL\"}\n"
        "{\"kind\": \"diff\", \"from\": -1, \"to\": 1, \"live_bytes\": 0, \"tags\": []}\n"
        "{\"kind\": \"diff\", \"from\": 0, \"to\": 1, \"live_bytes\": 0, \"tags\": [{}]}\n"
        "{\"kind\": \"nodes\", \"first\": 1, \"rows\": [[0]]}\n"
        "{\"kind\": \"frame\", \"seq\": 0, \"wall_us\": 1.5, \"allocs\": 0, \"alloc_bytes\": 0}\n");
    struct outcome verdict = validate(published_schema(), wrong);
    assert_status(verdict, 1);
    for (size_t i = 0; i < json_array_size(wrong); i++)
        assert_contains(verdict.err, text("line %zu: ", i));

    json_t *later =
        lines_of("{\"kind\": \"new\"}\n"
                 "{\"kind\": \"nodes\", \"first\": 1, \"rows\": [[0, 1, 2]], \"new\": 1}\n");
    assert_succeeded(validate(published_schema(), later));
}

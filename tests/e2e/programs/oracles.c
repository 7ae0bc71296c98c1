/* Real programs on small inputs, against DHAT's counts and libunwind's own stacks. */
#include "tests/support/harness.h"

static const char sql[] =
    "CREATE TABLE t(id INTEGER PRIMARY KEY, name TEXT);"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)"
    "  INSERT INTO t SELECT i, printf('name-%d', i * 7919 % 1009) FROM n;"
    "CREATE INDEX by_name ON t(name);"
    "SELECT count(DISTINCT upper(name)) FROM t;";
static const char jq[] =
    "[range(3000) | {key: \"k\\(. % 50)\", v: [.]}] | group_by(.key) | tojson | length";

static json_t *profile(const char *const *argv, const char *const *settings) {
    struct outcome native = run_with(.argv = argv, .settings = settings);
    struct outcome preloaded = run_with(.argv = argv, .settings = settings, .preload = true);
    assert_succeeded(preloaded);
    cr_assert_str_eq(preloaded.out, native.out);
    return last_snapshot(load_trace(trace_path_of(preloaded.pid)));
}

static void assert_agrees_with_dhat(const char *program, const char *option, const char *script) {
    const char *path = needs_program(program);
    assert_succeeded(run(needs_program("valgrind"), "--tool=dhat", "--run-libc-freeres=no",
                         "--dhat-out-file=dhat.json", path, option, script));
    json_t *dhat = parse_json(read_file("dhat.json"));
    json_t *last = profile(LIST(path, option, script), NULL);
    const char *keys[][2] = {{"allocs", "tbk"}, {"alloc_bytes", "tb"}, {"peak_bytes", "gb"}};
    for (int i = 0; i < 3; i++) {
        json_int_t expected = column_sum(dhat, "pps", keys[i][1]);
        assert_between(last, keys[i][0], expected - expected / 1000, expected + expected / 1000);
    }
}

Test(oracles, sqlite_agrees_with_dhat) {
    assert_agrees_with_dhat("sqlite3", ":memory:", sql);
}

Test(oracles, jq_agrees_with_dhat) {
    assert_agrees_with_dhat("jq", "-n", jq);
}

static void assert_stacks_agree(const char *const *argv) {
    json_t *last = profile(argv, LIST("HEAPTAG_CHECK_STACKS=1", "PYTHONMALLOC=malloc"));
    json_t *check = member(last, "stack_check");
    json_int_t allocations = number_at(last, "allocs");
    assert_between(check, "stacks", allocations - allocations / 100, allocations);
    assert_number(check, "differences", 0);
}

Test(oracles, stacks_agree_with_libunwind_in_sqlite_and_jq) {
    assert_stacks_agree(LIST(needs_program("sqlite3"), ":memory:", sql));
    assert_stacks_agree(LIST(needs_program("jq"), "-n", jq));
}

Test(oracles, stacks_agree_with_libunwind_in_python_and_lua) {
    assert_stacks_agree(LIST(needs_program("python3"), "-c",
                             "import ast, json; print(json.dumps(ast.dump(ast.parse('1+2'))))"));
    assert_stacks_agree(
        LIST(needs_program("lua5.4"), "-e",
             "for i = 1, 2000 do pcall(error, {tostring(i):gsub('.', string.upper)}) end"));
}

Test(oracles, stacks_agree_with_libunwind_on_awkward_frames) {
    for (const char *const *name =
             LIST("outer_variable_frames", "long_jumps", "signal_frame", "alternate_stack");
         *name; name++)
        assert_stacks_agree(LIST(fixture("hazards/unwinding"), *name));
    assert_stacks_agree(LIST(fixture("hazards/threads"), "handing_over"));
}

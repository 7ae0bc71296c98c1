/* What must follow from tagger/format/limits.h. */
#include "tagger/format/limits.h"
#include "tests/e2e/answers/shop.h"

TestSuite(limit_table, .timeout = 300);

#define ROW(name, code, text, ...) {(code), {__VA_ARGS__}},
static const struct {
    const char *code;
    struct limit_effects effects;
} rows[] = {LIMITS(ROW){"from_a_newer_heaptag", {.unknown = OF_EVERYTHING}}};

Test(limit_table, the_manual_has_the_table_as_it_is_now) {
    struct outcome fresh = run(project_path("build/install/describe"), "codes.md");
    assert_succeeded(fresh);
    cr_assert_str_eq(read_file(project_path("docs/codes.md")), fresh.out, "run `make docs`");
}

Test(limit_table, every_code_is_asserted_by_a_test_that_meets_it) {
    /* No test brings these about yet. The next test covers what the command makes of them. */
    const char *unmet = " counter_partial hooks_full inherited_unknown library_unhooked "
                        "mappings_missed no_decoder no_unwinder present_unhooked symbols_unread ";
    for (size_t i = 0; i < LIMIT_COUNT; i++) {
        struct outcome found = run("grep", "-rqE", "--include=*.c", "--include=*.mjs",
                                   text("[\"[]%s(\\\\?\"|])", rows[i].code), project_path("tests"));
        cr_expect(found.status == 0 || contains(unmet, text(" %s ", rows[i].code)),
                  "no test asserts the limit %s", rows[i].code);
    }
}

Test(limit_table, each_limit_is_listed_and_stops_just_the_gates_that_it_undermines) {
    static const struct {
        const char *line;
        unsigned figures;
    } budgets[] = {{"peak 1g", OF_PEAK},
                   {"allocs 1000", OF_HEAP},
                   {"allocs game=1000", OF_HEAP | OF_TAGS},
                   {"frame-p99 1s", OF_FRAMES},
                   {"request-p99 1s", OF_REQUESTS},
                   {"entry login=1s", OF_SCOPES}};
    const char *lines = "";
    for (size_t b = 0; b < sizeof budgets / sizeof *budgets; b++)
        lines = text("%s%s\n", lines, budgets[b].line);
    write_file("all.budget", lines);
    const char *sound = read_file(timed_trace("game.jsonl", "wall", 4000));
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        /* That one holds only for an entry that has abandoned calls of its own. */
        if (i == LIMIT_SCOPES_ABANDONED) continue;
        write_file("game.jsonl", text("%s{\"kind\":\"limit\",\"code\":\"%s\",\"text\":\"why\"}\n",
                                      sound, rows[i].code));
        json_t *check =
            parse_json(run_heaptag("check", "game.jsonl", "--budgets", "all.budget", "--json").out);
        assert_limit(check, rows[i].code);
        for (size_t b = 0; b < sizeof budgets / sizeof *budgets; b++) {
            bool doubted =
                (rows[i].effects.lower_bound | rows[i].effects.unknown) & budgets[b].figures;
            cr_expect_str_eq(string_at(json_array_get(member(check, "budgets"), b), "verdict"),
                             doubted ? "unknown" : "within", "%s under %s", budgets[b].line,
                             rows[i].code);
        }
    }
}

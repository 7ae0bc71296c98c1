/* What must follow from tagger/format/limits.h. */
#include <string.h>

#include "tagger/format/limits.h"
#include "tests/e2e/answers/shop.h"

TestSuite(limit_table, .timeout = 300);

#define ROW(name, code, text, ...) {(code), {__VA_ARGS__}},
static const struct {
    const char *code;
    struct limit_effects effects;
} rows[] = {LIMITS(ROW){"from_a_newer_heaptag", {.unknown = OF_EVERYTHING}}};

Test(limit_table, every_code_is_asserted_by_a_test_that_meets_it) {
    /* No test brings these about yet. The next test covers what the command makes of them. */
    const char *unmet = " counter_partial hooks_full inherited_unknown library_unhooked "
                        "mappings_missed no_decoder no_unwinder present_unhooked ";
    for (size_t i = 0; i < LIMIT_COUNT; i++) {
        struct outcome found = run("grep", "-rqE", "--include=*.c", "--include=*.mjs",
                                   text("[\"[]%s(\\\\?\"|])", rows[i].code), project_path("tests"));
        cr_expect(found.status == 0 || contains(unmet, text(" %s ", rows[i].code)),
                  "no test asserts the limit %s", rows[i].code);
    }
}

/* Each has a letter, an amount that the trace below is within and one that it is over, the figures
 * that it is on, and those that it also needs. */
static const struct {
    char letter;
    const char *kind, *loose, *tight;
    unsigned measures, needs;
} budgets[] = {{'p', "peak", "1g", "1", OF_PEAK, 0},
               {'l', "live", "1g", "1", OF_HEAP, 0},
               {'g', "growth", "1g", "1", OF_HEAP | OF_HISTORY, 0},
               {'a', "allocs", "1000", "1", OF_ALLOCS, 0},
               {'t', "live", "game=1g", "game=1", OF_HEAP, OF_TAGS},
               {'u', "live", "ruled=1g", "ruled=1", OF_HEAP, OF_TAGS | OF_STACKS},
               {'s', "live", "login=1g", "login=1", OF_HEAP, OF_TAGS | OF_SCOPE_TAGS},
               {'m', "frame-allocs", "9", "1", OF_ALLOCS | OF_FRAMES, 0},
               {'f', "frame-p99", "1s", "1ns", OF_FRAMES, 0},
               {'r', "request-p99", "1s", "1ns", OF_REQUESTS, OF_HOOKED},
               {'e', "entry", "login=1s", "login=1ns", OF_SCOPES, 0}};
enum { BUDGET_COUNT = sizeof budgets / sizeof *budgets };

static const char *sound_trace(void) {
    const char *lines = "";
    for (size_t b = 0; b < BUDGET_COUNT; b++)
        lines = text("%s%s %s\n%s %s\n", lines, budgets[b].kind, budgets[b].loose, budgets[b].kind,
                     budgets[b].tight);
    write_file("all.budget", lines);
    assert_succeeded(run("mkdir", "run"));
#define COUNTS(count) "\"live_bytes\":" #count ",\"allocs\":" #count
    return text("%s{\"kind\":\"rules\",\"rows\":[\"request handle\",\"tag ruled function f\"]}\n"
                "{\"kind\":\"snapshot\",\"seq\":2,\"reason\":\"exit\",\"peak_bytes\":30,%s,"
                "\"tags\":[{\"name\":\"game\",%s,\"at_peak_bytes\":30},{\"name\":\"ruled\",%s},"
                "{\"name\":\"login\",%s}]}\n",
                read_file(timed_trace("game.jsonl", "wall", 4000)), COUNTS(30), COUNTS(10),
                COUNTS(10), COUNTS(10));
}

/* The letters of the budgets that can no longer pass, and of those that can no longer fail. */
struct stopped {
    const char *passes, *failures;
};

static struct stopped stopped_by(const char *sound, const char *code) {
    write_file(
        "run/game.jsonl",
        text("%s{\"kind\":\"limit\",\"code\":\"%s\",\"text\":\"login: why\"}\n", sound, code));
    json_t *check =
        parse_json(run_heaptag("check", "run", "--budgets", "all.budget", "--json").out);
    assert_limit(check, code);
    const char *letters[2] = {"", ""};
    for (size_t i = 0; i < 2 * BUDGET_COUNT; i++) {
        json_t *finding = json_array_get(member(check, "budgets"), i);
        if (contains(string_at(finding, "verdict"), "unknown")) {
            assert_string(finding, "reason", "login: why");
            letters[i % 2] = text("%s%c", letters[i % 2], budgets[i / 2].letter);
        } else {
            assert_string(finding, "verdict", i % 2 ? "over" : "within");
        }
    }
    return (struct stopped){letters[0], letters[1]};
}

static void expect_stopped(const char *sound, const char *code, struct stopped expected) {
    struct stopped found = stopped_by(sound, code);
    cr_expect_str_eq(found.passes, expected.passes, "%s stops \"%s\" passing", code, found.passes);
    cr_expect_str_eq(found.failures, expected.failures, "%s stops \"%s\" failing", code,
                     found.failures);
}

Test(limit_table, each_limit_is_listed_and_stops_just_the_gates_that_it_undermines) {
    const char *sound = sound_trace();
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        struct limit_effects effects = rows[i].effects;
        /* These hold only for the calls that they are about: see answers/check_doubts.c. */
        if (i == LIMIT_SCOPES_ABANDONED || i == LIMIT_HOOK_REFUSED) effects.lower_bound = 0;
        /* Growth is between two snapshots that stayed: see service/thinning.c. */
        if (i == LIMIT_TRACE_THINNED) effects.lower_bound = 0;
        struct stopped expected = {"", ""};
        for (size_t b = 0; b < BUDGET_COUNT; b++) {
            if ((effects.lower_bound | effects.unknown) &
                (budgets[b].measures | budgets[b].needs | OF_PROCESSES))
                expected.passes = text("%s%c", expected.passes, budgets[b].letter);
            if ((effects.upper_bound | effects.unknown) & budgets[b].measures)
                expected.failures = text("%s%c", expected.failures, budgets[b].letter);
        }
        expect_stopped(sound, rows[i].code, expected);
    }
}

/* From what each limit means, and not from the table. */
Test(limit_table, the_table_says_what_each_loss_does_to_a_gate) {
    static const char all[] = "plgatusmfre";
    static const struct {
        const char *codes;
        struct stopped stopped;
    } losses[] = {
        {"own_allocator other_namespace jumped_out", {"plgatusm", ""}},
        {"deep_bound", {"plgatusm", "plgtus"}},
        {"missed_free", {"", "plgtus"}},
        {"uncounted", {all, "plgtus"}},
        {"tags_full tags_deep stacks_full no_unwinder rows_missing", {"tus", ""}},
        {"caller_only rule_needs_stacks stack_cut stack_unknown stacks_damaged", {"u", ""}},
        {"stacks_shortened stacks_dropped", {"u", ""}},
        {"recursion_folded", {"", ""}},
        {"bad_rule symbols_unread", {"tusr", ""}},
        {"hooks_full no_decoder loads_unseen", {"r", ""}},
        {"request_abandoned requests_open requests_full fastcgi_crowded", {"r", ""}},
        {"scopes_open counter_lost counter_partial", {"e", ""}},
        {"scopes_deep entries_full", {"se", ""}},
        {"untimed clock_forbidden thread_shared", {"smfre", ""}},
        {"present_unhooked", {"mf", "mf"}},
        {"trace_deleted trace_lost", {"g", "g"}},
        {"ledger_full child_unwritable trace_unreadable", {all, ""}},
        {"trace_unfinished trace_truncated trace_damaged ledger_unreadable", {all, "lgtus"}},
        {"too_many_limits", {all, all}},
        {"rule_unmatched hook_never_fired module_missing records_dropped abnormal_exit seccomp "
         "ledger_private trace_unwritable machine_times",
         {"", ""}}};
    const char *sound = sound_trace();
    for (size_t i = 0; i < sizeof losses / sizeof *losses; i++) {
        char *codes = (char *)text("%s", losses[i].codes);
        for (char *code; (code = strsep(&codes, " "));)
            expect_stopped(sound, code, losses[i].stopped);
    }
}

/* tools/examples/wasm: five requests, each of twenty turns that wait at least 100 microseconds. */
#include "tests/e2e/hooks/hooks.h"

/* Names begin as the version of wasm2c likes. */
static json_t *entry_ending(json_t *report, const char *kind, const char *ending) {
    json_t *entries = member(report, "entries");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        if (strcmp(string_at(entry, "kind"), kind) == 0 &&
            contains(string_at(entry, "name"), ending))
            return entry;
    }
    cr_assert_fail("no %s %s in %s", kind, ending, shown_json(entries));
    return NULL;
}

Test(hooks, a_wasm_guests_imports_are_hostcalls_and_its_instantiation_a_phase) {
    struct outcome outcome = run_heaptag("run", "--out", "out", "--rules",
                                         project_path("tools/examples/wasm/wasm.rules"), "--",
                                         project_path("build/examples/wasm/host"));
    assert_succeeded(outcome);
    assert_contains(outcome.out, text("request 4: %d\n", 4 * 20 + 19 * 20 / 2));
    json_t *report = heaptag_json("report", "out");
    assert_no_limit(report, "rule_unmatched");
    assert_number(member(report, "requests"), "count", 5);
    assert_number(entry_ending(report, "phase", "_instantiate"), "count", 5);
    assert_number(entry_ending(report, "hostcall", "_print"), "count", 5);
    json_t *sense = entry_ending(report, "hostcall", "_sense");
    assert_number(sense, "count", 5 * 20);
    assert_between(sense, "total_ns", 5 * 20 * 100000,
                   number_at(entry_ending(report, "endpoint", "_run"), "total_ns"));
}

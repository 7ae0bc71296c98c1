/* dlopen and dlsym: their figures, and that the loader answers as it does natively. */
#include "tests/e2e/clients/clients.h"

static void link_modules(void) {
    assert_succeeded(run("ln", "-s", fixture("loads"), "modules"));
}

static json_t *loads(json_t *report, const char *when, const char *outcome) {
    size_t i;
    json_t *totals;
    json_array_foreach(member(report, "module_loads"), i, totals) {
        if (strcmp(string_at(totals, "when"), when) == 0 &&
            strcmp(string_at(totals, "outcome"), outcome) == 0)
            return totals;
    }
    cr_assert_fail("no %s %s in %s", when, outcome, shown_json(member(report, "module_loads")));
    return NULL;
}

static json_t *only_request(json_t *report) {
    return json_array_get(member(member(report, "requests"), "worst"), 0);
}

Test(loads, are_counted_split_and_listed_in_their_request, .init = link_modules) {
    json_t *report = final_report("loads/host", "counts", .rules = "request serve");
    assert_calls(report, "module", "dlopen", 41, 1);
    assert_calls(report, "module", "dlsym", 2, 1);
    assert_number(loads(report, "startup", "loaded"), "count", 1);
    assert_number(loads(report, "on_demand", "already_loaded"), "count", 38);
    assert_number(loads(report, "on_demand", "failed"), "count", 1);
    json_t *slow = loads(report, "on_demand", "loaded");
    assert_number(slow, "count", 1);
    assert_between(slow, "find_ns", 1, 20e9);
    assert_between(slow, "map_ns", 1, 20e9);
    assert_between(slow, "link_ns", 30e6, 20e9);
    assert_number(slow, "total_ns",
                  number_at(slow, "find_ns") + number_at(slow, "map_ns") +
                      number_at(slow, "link_ns"));

    json_t *request = only_request(report), *listed = member(request, "module_loads");
    cr_assert_eq(json_array_size(listed), 32);
    assert_number(request, "module_loads_dropped", 8);
    assert_number(find_where(member(request, "hostcalls"), "class", "module"), "count", 40);
    assert_string(json_array_get(listed, 0), "name", "libslow.so");
    assert_between(json_array_get(listed, 0), "bytes", 1 << 20, (1 << 20) + (16 << 10));
    cr_assert(json_is_false(member(json_array_get(listed, 0), "already_loaded")));
    cr_assert(json_is_true(member(json_array_get(listed, 1), "already_loaded")));
    assert_string(json_array_get(listed, 2), "name", "libabsent.so");
    cr_assert(json_is_true(member(json_array_get(listed, 2), "failed")));
    assert_nothing_planted_is_in_the_output();
    assert_contains(run_heaptag("report", "heaptag.out").out, "modules on demand: 1 loaded (");
}

Test(loads, are_named_below_the_root_however_the_caller_spelled_them, .init = link_modules) {
    json_t *report = final_report("loads/host", "counts", .rules = "request serve",
                                  .settings = LIST("HEAPTAG_MODULE_ROOT=modules/../"));
    json_t *listed = member(only_request(report), "module_loads");
    assert_string(json_array_get(listed, 0), "name", "loads/libslow.so");
    assert_string(json_array_get(listed, 1), "name", "loads/libslow.so");
    assert_string(json_array_get(listed, 3), "name", "libm.so.6");
}

Test(loads, follow_the_callers_runpath_and_origin, .init = link_modules) {
    json_t *report = final_report("loads/host", "runpath");
    assert_number(hostcall(report, "module", "dlopen"), "count", 5);
    assert_number(loads(report, "startup", "untimed"), "count", 3);
    assert_number(loads(report, "startup", "mapped"), "count", 2);
    assert_between(loads(report, "startup", "mapped"), "find_ns", 1, 20e9);
    assert_limit(heaptag_json("report", "heaptag.out", "--by", "entry"), "dlopen_untimed");
}

Test(loads, follow_an_inherited_rpath, .init = link_modules) {
    json_t *report = final_report("loads/host", "inherited_rpath");
    assert_number(loads(report, "startup", "loaded"), "modules", 2);
    assert_number(loads(report, "startup", "mapped"), "count", 1);
}

Test(loads, look_ups_keep_their_scope_and_their_errors, .init = link_modules) {
    assert_number(hostcall(final_report("loads/host", "look_ups"), "module", "dlsym"), "count", 9);
}

Test(loads, that_were_only_counted_have_no_time) {
    final_report("loads/host", "only_counted");
    const char *shown = run_heaptag("report", "heaptag.out", "--by", "entry").out;
    assert_contains(shown, "module untimed (1)");
    assert_contains(shown, "    untimed     untimed     untimed          1 ");
}

Test(loads, stay_in_their_callers_namespace, .init = link_modules) {
    assert_number(hostcall(final_report("loads/host", "namespaces"), "module", "dlopen"), "count",
                  1);
}

Test(loads, heaptags_own_are_not_counted) {
    cr_assert_null(json_object_get(final_report("heap/counting", "peak"), "module_loads"));
}

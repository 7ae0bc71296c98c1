/* Limits that real runs meet, of those that no test of a feature asserts. */
#include "tests/e2e/answers/shop.h"

TestSuite(limit_codes, .timeout = 120);

#define PROVOKE fixture("limits/provoke")
#define report_of(...) heaptag_json("report", shop_into("heaptag.out", __VA_ARGS__))

static void assert_cannot_tell(const char *flag, const char *budget, const char *cause) {
    struct outcome check = run_heaptag("check", "heaptag.out", flag, budget);
    assert_status(check, 2);
    assert_contains(check.err, cause);
}

Test(limit_codes, an_abandoned_request_is_told_of_and_stops_a_gate) {
    assert_limit(report_of("--rule", "request handle", PROVOKE, "request_abandoned"),
                 "request_abandoned");
    assert_limit(heaptag_json("read", "heaptag.out"), "request_abandoned");
    assert_cannot_tell("--request-p99", "100s", "never returned");
    assert_succeeded(run_heaptag("check", "heaptag.out", "--peak", "1g"));
}

Test(limit_codes, one_request_too_many) {
    assert_limit(report_of(PROVOKE, "requests_full"), "requests_full");
}

Test(limit_codes, frames_with_no_allocation) {
    assert_limit(report_of(PROVOKE, "heap_not_counted"), "heap_not_counted");
}

Test(limit_codes, a_filter_hides_cpu_time_and_stops_its_gate) {
    assert_limit(report_of("--cost", "cpu", PROVOKE, "cpu_unknown"), "cpu_unknown");
    assert_cannot_tell("--entry", "after=100s", "CPU time");
}

Test(limit_codes, a_module_root_that_is_not_there) {
    assert_limit(report_of("--module-root", "absent", PROVOKE, "module_root_unread"),
                 "module_root_unread");
}

Test(limit_codes, a_trace_that_its_program_deletes) {
    assert_limit(report_of(PROVOKE, "trace_deleted"), "trace_deleted");
}

Test(limit_codes, nine_fastcgi_requests_on_a_connection) {
    assert_limit(report_of("--rule", "request @fastcgi", PROVOKE, "fastcgi_crowded"),
                 "fastcgi_crowded");
}

Test(limit_codes, a_child_with_no_descriptors) {
    shop_into("out", fixture("formats/known"), "forked");
    assert_limit(heaptag_json("report", "out"), "child_unwritable");
}

Test(limit_codes, a_hooked_function_that_is_not_called) {
    assert_limit(report_of("--rule", "endpoint grow_cart", SHOP, "batch", "0"), "hook_never_fired");
    assert_limit(heaptag_json("check", "heaptag.out", "--peak", "cart=1g"), "tag_peak_seen");
}

Test(limit_codes, hundreds_of_limits_on_rules_crowd_out_no_other) {
    const char *rules = "";
    for (int i = 0; i < 300; i++) rules = text("%stag t%d function f%d\n", rules, i, i);
    json_t *report = report_of("--stacks", "caller", "--rules", write_file("many.rules", rules),
                               PROVOKE, "tags_deep");
    assert_limit(report, "tags_deep");
    assert_status(run_heaptag("check", "heaptag.out", "--live", "cache=1MB"), 2);
}

/* Version 0.1.0 dropped the 257th limit, and left no sign of it but a full list. */
Test(limit_codes, a_full_list_of_limits_stops_a_gate) {
    const char *limits = "{\"code\":\"bad_rule\"}";
    for (int count = 2; count <= 256; count++) {
        limits = text("%s,{\"code\":\"bad_rule\"}", limits);
        if (count < 255) continue;
        write_file("old.jsonl", text("{\"kind\":\"header\",\"format\":1,\"program\":\"old\"}\n"
                                     "{\"kind\":\"snapshot\",\"seq\":1,\"reason\":\"exit\",\"live_"
                                     "bytes\":0,\"allocs\":1,"
                                     "\"limits\":[%s]}\n",
                                     limits));
        assert_status(run_heaptag("check", "old.jsonl", "--peak", "1g"), count == 256 ? 2 : 0);
    }
    assert_limit(heaptag_json("report", "old.jsonl"), "too_many_limits");
}

Test(limit_codes, a_diff_of_python_says_what_its_heap_leaves_out) {
    shop_into("out", needs_program("python3"), "-c", "kept = [(i,) for i in range(100000)]");
    assert_limit(heaptag_json("diff", "out"), "python_arenas");
    assert_limit(heaptag_json("diff", "out", "out"), "python_arenas");
}

Test(limit_codes, answers_on_a_folder_say_what_they_chose) {
    shop_into("out", SHOP, "batch", "0");
    json_t *report = heaptag_json("report", shop_into("out", SHOP, "family"));
    assert_limit(mcp_answer("summary", "\"trace\":\"out\""), "process_chosen");
    assert_contains(exported("prometheus", "out"), "heaptag_limit{code=\"other_runs\"} 1");
    const char *child = string_at(json_array_get(member(report, "processes"), 1), "trace");
    const char *rules = write_file("my.rules", "tag mine library shop\n");
    assert_limit(heaptag_json("report", child, "--rules", rules), "inherited_not_retagged");
    assert_contains(run_heaptag("export", child, "--format", "folded", "--at", "0").err,
                    "[nothing_to_export]");
}

Test(limit_codes, an_export_of_running_and_ended_processes) {
    shop_into("ended", SHOP, "batch", "0");
    struct process shop = start_shop();
    struct outcome both = run_heaptag("export", "ended", "heaptag.out", "--format", "folded");
    stop_shop(shop);
    assert_contains(both.err, "[ended_not_live]");
}

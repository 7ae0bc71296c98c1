/* Gates on a run of several processes: the scenario `pool` of tests/fixtures/answers/gates.c. */
#include "tests/e2e/answers/check.h"

TestSuite(check_pools, .timeout = 120);

static const char *pool_into(const char *folder, int quick, int extra) {
    assert_succeeded(run_with(.argv = LIST(GATES, "pool"), .preload = true,
                              .settings = LIST(text("HEAPTAG_OUT=%s", folder),
                                               text("QUICK=%d", quick), text("EXTRA=%d", extra))));
    return folder;
}

static json_t *first_finding(const char *json) {
    return json_array_get(member(parse_json(json), "budgets"), 0);
}

Test(check_pools, a_size_holds_for_each_process_and_the_worst_is_named) {
    const char *run = pool_into("run", 1, 0);
    const char *out = edge(run, "--live", "session=6000", "session=5999");
    assert_contains(out, "; over in 1 of 3 processes\n");
    assert_contains(out, "3 processes in run");
    edge(run, "--peak", "8000000", "7999999");
    edge(run, "--growth", "session=4000", "session=3999");
    json_t *finding = first_finding(check(1, run, "--live", "session=2999", "--json"));
    assert_number(finding, "value", 6000);
    assert_number(finding, "processes_over", 2);
    assert_number(row(finding, "causes", "keep_tagged"), "value", 6000);
    check(0, run, "--pid", text("%lld", number_at(finding, "pid")), "--peak", "1MB");
    const char *missing = check(2, run, "--live", "sesion=1g");
    assert_contains(missing, "tagged `sesion`; it has config, session");
}

Test(check_pools, a_percentile_is_over_all_the_calls_of_all_processes) {
    const char *few = pool_into("few", 197, 0), *many = pool_into("many", 999, 0);
    const char *out = check(1, few, "--request-p99", "50ms");
    assert_contains(out, "over 199 requests");
    assert_contains(out, "usleep  the cause of request");
    assert_contains(out, ": sleep in serve");
    check(1, few, "--entry-p99", "get=50ms");
    check(0, many, "--request-p99", "50ms", "--entry-p99", "get=50ms");
    check(1, many, "--entry-total", "get=119ms");
    edge(many, "--request-allocs", "1", "0.99");
}

Test(check_pools, older_traces_bound_a_percentile_by_their_processes_own) {
    pool_into("run", 999, 0);
    assert_succeeded(run("sh", "-c", "sed -i 's/\"histogram\":[^]]*],//g' run/*.jsonl"));
    assert_contains(check(0, "run", "--request-p99", "100s"), "in the slowest process");
    assert_contains(check(2, "run", "--request-p99", "50ms"), "with no histograms");
    check(1, "run", "--entry-p99", "get=0ns");
}

Test(check_pools, a_worker_is_held_to_the_baselines_workers_and_not_to_its_master) {
    const char *before = pool_into("before", 1, 0), *after = pool_into("after", 1, 500);
    check(0, after, "--baseline", before, "--live", "+500");
    assert_contains(check(1, after, "--baseline", before, "--live", "+499"), "+500 B  keep_tagged");
}

Test(check_pools, a_process_without_the_label_passes_only_if_its_whole_run_does) {
    const char *run = pool_into("run", 1, 0);
    check(0, run, "--to", "warm", "--live", "session=2000", "--live", "8000000");
    check(1, run, "--to", "warm", "--live", "session=1999");
    assert_contains(check(2, run, "--to", "warm", "--live", "1MB"), "no such snapshot");
    check(0, run, "--from", "warm", "--to", "done", "--growth", "session=4000");
    check(1, run, "--from", "warm", "--to", "done", "--growth", "session=3999");
    assert_contains(check(2, run, "--to", "cold", "--live", "1g"), "labelled `cold`");
}

Test(check_pools, a_program_can_be_judged_without_its_helpers) {
    shop_into("run", "sh", "-c", "\"$0\" batch 0; \"$1\" brief_peaks; true", SHOP, GATES);
    assert_contains(check(1, "run", "--peak", "2MB"), " in gates (pid ");
    check(0, "run", "--peak", "2MB", "--program", "sho*");
    check(2, "run", "--live", "marker=1g", "--program", "sho*");
}

Test(check_pools, one_process_in_doubt_stops_a_pass_but_not_a_certain_failure) {
    pool_into("run", 1, 0);
    const char *cut_master = "sed -i '/\"reason\":\"exit\"/d' $(grep -L '\"forked\":true' run/*)";
    assert_succeeded(run("sh", "-c", cut_master));
    assert_contains(check(2, "run", "--live", "session=1g"), "has no ending");
    assert_contains(check(2, "run", "--request-p99", "100s"), "gates (pid ");
    check(1, "run", "--live", "session=5999", "--request-p99", "50ms");
}

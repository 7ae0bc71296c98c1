/* heaptag env. */
#include <stdio.h>

#include "tests/e2e/install/installed.h"

#define run_env(...) run(installed("bin/heaptag"), "env", __VA_ARGS__)

static const char *library(void) {
    return installed("lib/heaptag/libheaptag.so");
}

Test(env, its_variables_profile_a_program_that_starts_in_another_folder) {
    write_file("my.rules", "tag mine library counting\n");
    struct outcome printed =
        run_env("--out", "my traces", "--rules", "my.rules", "--module-root", "prefix");
    assert_succeeded(printed);
    cr_assert_str_empty(printed.err);
    assert_contains(printed.out, text("HEAPTAG_MODULE_ROOT=%s/prefix\n", scratch()));
    write_file("variables", printed.out);
    assert_succeeded(run(needs_program("bash"), "-ec",
                         "mapfile -t set <variables; cd prefix; env -i \"${set[@]}\" \"$0\" peak",
                         fixture("heap/counting")));
    json_t *trace = load_trace(only_path("my traces/*.jsonl"));
    assert_number(last_snapshot(trace), "peak_bytes", 50 << 20);
    assert_no_limit(last_snapshot(trace), "bad_setting");
}

Test(env, it_keeps_the_callers_settings_but_not_its_run_or_preloads) {
    struct outcome printed =
        run_with(.argv = LIST(installed("bin/heaptag"), "env", "--allocator", "jemalloc"),
                 .settings = LIST("HEAPTAG_SIGNAL=USR2", "HEAPTAG_RUN=1", "LD_PRELOAD=libm.so.6"));
    cr_assert_str_eq(printed.out,
                     text("LD_PRELOAD=%s:libjemalloc.so.2\nHEAPTAG_SIGNAL=USR2\n", library()));
    assert_contains(printed.err, "without --out");
}

Test(env, each_format_quotes_what_is_special_to_it) {
    const char *out = "/a \"b\" 5% $c\\d";
    cr_assert_str_eq(
        run_env("--format", "systemd", "--out", out, "--rule", "wrapper a", "--rule", "wrapper b")
            .out,
        text("[Service]\nEnvironment=\"LD_PRELOAD=%s\"\n"
             "Environment=\"HEAPTAG_OUT=/a \\\"b\\\" 5%%%% $c\\\\d\"\n"
             "Environment=\"HEAPTAG_RULE_LINES=wrapper a\\nwrapper b\"\n",
             library()));
    cr_assert_str_eq(
        run_env("--format", "Dockerfile", "--out", out).out,
        text("ENV LD_PRELOAD=\"%s\"\nENV HEAPTAG_OUT=\"/a \\\"b\\\" 5%% \\$c\\\\d\"\n", library()));
}

static void assert_refused(struct outcome outcome, const char *cause) {
    assert_status(outcome, 2);
    cr_assert_str_empty(outcome.out);
    assert_contains(outcome.err, cause);
}

Test(env, what_would_not_work_is_refused_with_nothing_printed) {
    assert_refused(run_env("--format", "yaml"), "plain, systemd or dockerfile");
    assert_refused(run_env("--signal", "KILL"), "HEAPTAG_SIGNAL");
    assert_refused(run_env("--rules", "absent.rules"), "absent.rules");
    assert_refused(run_env("--rule", "wrapper a", "--rule", "wrapper b"), "--rules");
    cr_assert(rename(installed(""), "my prefix") == 0);
    assert_refused(run("my prefix/bin/heaptag", "env"), "no space");
}

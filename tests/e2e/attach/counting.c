/* What an attach counts, and in which processes. */
#include <signal.h>
#include <string.h>

#include "tests/e2e/attach/attached.h"

TestSuite(attach, .timeout = 120);

static long status_kb(struct process process, const char *key) {
    const char *status = run("cat", text("/proc/%d/status", process.pid)).out;
    return strtol(strstr(status, key) + strlen(key), NULL, 10);
}

Test(attach, each_attach_counts_just_its_own_time_with_its_own_rules) {
    struct process program = start_playing("obey");
    play_round(program, 1);
    attach_to(program, "--out", "first", "--rule", "span fill_cache");
    play_round(program, 2);
    assert_has_one_round(heaptag_json("report", pid_of(program)));
    assert_contains(run_heaptag("diff", pid_of(program)).out, " heap since the attach +98.4 KB");
    detach_from(program);
    play_round(program, 3);
    write_file("cache.rules", "\xef\xbb\xbftag cache function fill_cache\r\n");
    attach_to(program, "--out", "second", "--rules", "cache.rules");
    play_round(program, 4);
    detach_from(program);
    assert_ends_well(program);

    json_t *first = heaptag_json("report", "first"), *second = heaptag_json("report", "second");
    assert_has_one_round(first);
    assert_has_one_round(second);
    assert_number(row(first, "entries", "fill_cache"), "count", 100);
    assert_number(row(first, "entries", "write"), "count", 1);
    assert_tag_holds(first, "pushed", 1, 777);
    assert_tag_holds(second, "cache", 100, 100000);
    cr_assert_null(find_row(second, "entries", "fill_cache"));
    assert_string(member(second, "process"), "state", "detached");
    assert_status(run_heaptag("check", "second", "--peak", "1g"), 2);
}

Test(attach, its_help_offers_no_other_allocator) {
    const char *help = run_heaptag("attach", "--help").out;
    cr_assert(contains(help, "--rule ") && contains(help, "--quiet") &&
                  !contains(help, "--allocator"),
              "%s", help);
    assert_status(run_heaptag("attach", "--allocator", "jemalloc"), 2);
}

Test(attach, a_detach_gives_back_memory_files_and_the_signal) {
    struct process program = start_playing("obey");
    const char *descriptors = text("/proc/%d/fd", program.pid);
    const char *before = run("ls", descriptors).out;
    long anonymous_kb = status_kb(program, "RssAnon:"), caught = status_kb(program, "SigCgt:");
    long first_kb = 0;
    for (int i = 0; i < 5; i++) {
        attach_to(program, "--out", "out");
        detach_from(program);
        first_kb = first_kb ?: status_kb(program, "RssAnon:");
    }
    /* What stays is the library's data, and the pages of libc's symbols that were written. */
    cr_assert_lt(first_kb, anonymous_kb + 512);
    cr_assert_leq(status_kb(program, "RssAnon:"), first_kb + 8);
    cr_assert_eq(status_kb(program, "SigCgt:"), caught);
    cr_assert_str_eq(run("ls", descriptors).out, before);
    cr_assert_not(contains(run("cat", text("/proc/%d/maps", program.pid)).out, ".live"));
    assert_ends_well(program);
}

Test(attach, the_signal_takes_a_snapshot_and_the_ledger_outlives_sigkill) {
    struct process program = start_playing("obey");
    attach_to(program, "--out", "out");
    kill(program.pid, SIGUSR1);
    wait_for_snapshot(only_path("out/*.jsonl"), 1);
    play_round(program, 1);
    stop(program, SIGKILL);
    assert_has_one_round(heaptag_json("report", "out"));
}

Test(attach, for_a_time_prints_what_grew) {
    struct process program = start_playing("obey");
    struct process command = start_with(.argv = LIST(project_path("build/heaptag"), "attach",
                                                     pid_of(program), "--for", "1h"));
    wait_until(contains(read_file(command.err_path), "attached to 1 process"));
    play_round(program, 1);
    struct outcome outcome = stop(command, SIGINT);
    assert_succeeded(outcome);
    assert_contains(outcome.out, "fill_cache  running.c");
    assert_contains(run_heaptag("detach", pid_of(program)).err, "not attached");
    assert_succeeded(run_heaptag("attach", pid_of(program), "--for", "50ms"));
    assert_ends_well(program);
}

Test(attach, a_stopped_process_stays_stopped) {
    struct process program = start_playing("obey");
    const char *status = text("/proc/%d/status", program.pid);
    /* Not in the loader, which binds each function at its first call. */
    play_round(program, 1);
    wait_until(contains(run("cat", text("/proc/%d/wchan", program.pid)).out, "sleep"));
    kill(program.pid, SIGSTOP);
    wait_until(contains(run("cat", status).out, "(stopped)"));
    attach_to(program, "--out", "idle");
    detach_from(program);
    attach_to(program, "--out", "out");
    wait_until(contains(run("cat", status).out, "(stopped)"));
    kill(program.pid, SIGCONT);
    play_round(program, 2);
    assert_has_one_round(heaptag_json("report", "out"));
    assert_ends_well(program);
}

Test(attach, a_master_brings_its_workers) {
    struct process program = start_playing("obey_with_workers");
    wait_for_output(program, "ready\nready\n");
    attach_to(program, "--out", "out");
    play_round(program, 1);
    wait_for_output(program, "did1\ndid1\n");
    assert_contains(run_heaptag("detach", pid_of(program)).err, "detached from 3 processes");
    assert_number(row(member(heaptag_json("report", "out"), "merged"), "sites", "fill_cache"),
                  "live_bytes", 200000);
    assert_ends_well(program);
}

Test(attach, another_users_process_that_can_reach_neither_library_nor_folder) {
    struct process program = start_playing("obey_as_nobody");
    assert_succeeded(run("mkdir", "-m", "700", "private"));
    assert_succeeded(run("cp", project_path("build/heaptag"), libheaptag(), "private"));
    assert_succeeded(run("private/heaptag", "attach", pid_of(program), "--out", "private/out"));
    play_round(program, 1);
    assert_has_one_round(heaptag_json("report", "private/out"));
    assert_succeeded(run_heaptag("detach", pid_of(program), "--out", "private/out"));
    assert_ends_well(program);
    assert_has_one_round(heaptag_json("report", "private/out"));
}

Test(attach, a_process_that_has_also_mapped_the_files_of_libc_and_the_loader) {
    struct process program = start_playing("obey_with_libraries_mapped");
    attach_to(program, "--out", "out");
    play_round(program, 1);
    assert_has_one_round(heaptag_json("report", "out"));
    assert_ends_well(program);
}

Test(attach, a_process_that_locks_its_new_mappings_locks_no_ledger) {
    needs_root();
    struct process program = start_playing("obey_locked");
    attach_to(program, "--out", "out");
    play_round(program, 1);
    const char *flags = run("awk", "/^[0-9a-f]+-/ { own = /\\.live$/ } own && /^VmFlags/",
                            text("/proc/%d/smaps", program.pid))
                            .out;
    assert_contains(flags, " sh ");
    cr_assert_not(contains(flags, " lo "));
    assert_ends_well(program);
}

Test(attach, a_process_in_a_container) {
    needs_root();
    needs_hardware(run("unshare", "-mpf", "--mount-proc", "true").status == 0, "namespaces");
    /* Its folder is hidden under a /tmp of its own, but stays its working directory. */
    struct process container = when_ready(
        start_with(.argv = LIST("unshare", "-mpf", "--mount-proc", "--kill-child", "sh", "-c",
                                "cp \"$0\" . && mount -t tmpfs none /tmp && exec ./running obey",
                                fixture("attach/running"))));
    struct process program = {
        .pid = (pid_t)strtol(run("pgrep", "-P", pid_of(container)).out, NULL, 10)};
    attach_to(program, "--out", "out");
    play_round(container, 1);
    assert_has_one_round(heaptag_json("report", "out"));
    assert_has_one_round(heaptag_json("report", pid_of(program)));
    assert_succeeded(run_heaptag("detach", pid_of(program), "--out", "out"));
    assert_ends_well(container);
    assert_has_one_round(heaptag_json("report", "out"));
}

Test(attach, an_allocator_that_is_linked_in_or_shared_is_counted) {
    struct process programs[] = {
        when_ready(start_with(.argv = LIST(fixture("attach/running"), "obey"),
                              .settings = LIST(with_jemalloc()))),
        when_ready(start_with(.argv = LIST(fixture("attach/running-jemalloc"), "obey")))};
    for (int round = 1; round <= 2; round++) {
        for (int i = 0; i < 2; i++) attach_to(programs[i], "--out", text("out%d%d", round, i));
        for (int i = 0; i < 2; i++) {
            play_round(programs[i], round);
            detach_from(programs[i]);
            assert_has_one_round(heaptag_json("report", text("out%d%d", round, i)));
        }
    }
    for (int i = 0; i < 2; i++) assert_ends_well(programs[i]);
}

Test(attach, python_has_its_lines_and_objects) {
    struct process program = when_ready(
        start_with(.argv =
                       LIST(python_under_test(), "-uc",
                            "import os, time\nkept = []\n"
                            "def remember(): kept.append(bytes(67))\n"
                            "print('ready')\n"
                            "for n in 1, 2:\n"
                            "  while not os.path.exists(f'go{n}'): time.sleep(0.002)\n"
                            "  import sqlite3; sqlite3.connect(':memory:').execute('select 1')\n"
                            "  for _ in range(5000): remember()\n"
                            "  print(f'did{n}')\n"
                            "while not os.path.exists('stop'): time.sleep(0.002)\nprint('ok')\n")));
    for (int round = 1; round <= 2; round++) {
        attach_to(program, "--out", text("out%d", round), "--python", "objects");
        play_round(program, round);
        detach_from(program);
        json_t *report = heaptag_json("report", text("out%d", round));
        /* The list has one more. */
        assert_between(row(report, "sites", "remember"), "live_blocks", 5001, 5002);
        row(report, "entries", "step");
    }
    assert_ends_well(program);
}

Test(attach, a_small_heap_in_memory_from_before_is_in_the_account_of_rss) {
    struct process process = when_ready(start_with(.argv = LIST(fixture("attach/running"), "obey"),
                                                   .settings = LIST(with_jemalloc())));
    attach_to(process, "--out", "out");
    play_round(process, 1);
    json_t *report = heaptag_json("report", "out");
    assert_number(member(member(report, "rss"), "parts"), "heap_bytes",
                  number_at(member(report, "heap"), "live_bytes"));
    assert_contains(run_heaptag("report", "out").out, "heap since the attach 98.");
    assert_ends_well(process);
}

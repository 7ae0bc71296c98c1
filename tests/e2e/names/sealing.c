/* Names that travel with the trace. */
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "tests/e2e/names/names.h"

TestSuite(sealing, .timeout = 120);

static const char *only_trace(void) {
    return only_path("heaptag.out/*.jsonl");
}

static struct process start_game(void) {
    write_game();
    script("cc -O2 -g game.c -o game; mkfifo input");
    struct process game = start_with(.argv = LIST("./game", "input"), .preload = true);
    wait_for_output(game, "ready");
    return game;
}

static const char *every_answer(void) {
    return script(
        "exec 2>&1\n"
        "for more in '' --json '--by stack' '--by stack --json' '--rules rules --json'; do\n"
        "    heaptag report out $more; heaptag diff out $more\n"
        "done\n"
        "for format in folded 'csv --by stack' 'csv --by site' prometheus chrome; do\n"
        "    heaptag export out --format $format\n"
        "done\n"
        "heaptag export out --format pprof --quiet | gunzip | cksum\n"
        "heaptag report out --html page.html >/dev/null; cksum page.html\n"
        "heaptag check out --live 1k || echo over\n"
        "echo '{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":"
        "{\"name\":\"summary\",\"arguments\":{\"trace\":\"out\"}}}' | heaptag mcp\n");
}

Test(sealing, every_answer_is_the_same_with_the_binaries_deleted) {
    write_game();
    write_file("rules", "tag world function load_w*\ntag alias function other_name\n");
    /* The library is stripped, has two names for one function, and lies where no UTF-8 can say. */
    write_file("part.c",
               "#include <stdlib.h>\nvoid *volatile part;\n"
               "__attribute__((noipa)) static void hidden(void) { part = malloc(11); }\n"
               "__attribute__((constructor)) void start(void) { hidden(); part = malloc(9); }\n"
               "void other_name(void) __attribute__((alias(\"start\")));\n");
    script("mkdir bin; odd=$(printf 'caf\\351'); mkdir $odd; mv game.c $odd\n"
           "cc -O2 -s -shared -fPIC part.c -o bin/libpart.so\n"
           "cc -O2 -g $odd/game.c -o bin/game -Wl,--no-as-needed \"$PWD/bin/libpart.so\"");
    run_unsealed("bin/game");
    script("mv heaptag.out out");
    const char *from_files = every_answer();
    assert_contains(from_files, "fill_cache");
    assert_contains(script("heaptag seal out"), "sealed 1 trace");
    script("rm -r bin caf*");
    cr_assert_str_eq(every_answer(), from_files);
    assert_number(row(heaptag_json("report", "out", "--rules", "rules"), "tags", "alias"),
                  "live_bytes", 20);
}

Test(sealing, run_seals_each_process_and_its_trace_still_ends_with_the_diff) {
    write_game();
    script(
        "cc -O2 -g game.c -o game; heaptag run --quiet -- sh -c './game; ./game; true'; rm game");
    struct paths traces = find_paths("heaptag.out/game.*");
    cr_assert_eq(traces.count, 2);
    for (size_t i = 0; i < traces.count; i++) {
        assert_cache_is_named(heaptag_json("report", traces.path[i]));
        json_t *lines = load_trace(traces.path[i]);
        assert_string(json_array_get(lines, json_array_size(lines) - 2), "kind", "snapshot");
        assert_string(json_array_get(lines, json_array_size(lines) - 1), "kind", "diff");
        struct stat status;
        cr_assert(stat(traces.path[i], &status) == 0 && (status.st_mode & 0777) == 0600);
    }
    const char *before = read_file(traces.path[0]);
    assert_contains(script("heaptag seal heaptag.out"), "nothing new to store");
    cr_assert_str_eq(read_file(traces.path[0]), before);
}

Test(sealing, run_keeps_the_names_of_files_that_are_replaced_while_it_runs) {
    write_game();
    write_file("host.c",
               "int play(int, char **);\nint main(int n, char **w) { play(n, w); return 0; }");
    script("cc -O2 -g -shared -fPIC -Dmain=play game.c -o libgame.so; mkfifo input\n"
           "cc -g host.c \"$PWD/libgame.so\" -o host");
    struct process runner = start_with(.argv = LIST(project_path("build/heaptag"), "run", "--quiet",
                                                    "--", "./host", "input"));
    wait_for_output(runner, "ready");
    wait_until(contains(run("ls", "-l", text("/proc/%d/fd", runner.pid)).out, "libgame.so"));
    script("rm host; cp /bin/true next; mv next libgame.so; echo >input");
    wait_for_output(runner, "more");
    script("echo end >input");
    assert_succeeded(finish(runner));
    json_t *report = heaptag_json("report", "heaptag.out", "--by", "stack");
    assert_site_is(report, MORE_BYTES, "load_more game.c:7");
    cr_assert_eq(json_array_size(member(report, "limits")), 0, "%s", shown_json(report));
}

Test(sealing, a_debug_file_found_later_improves_the_names_and_a_worse_file_does_not_spoil_them) {
    write_game();
    script("cc -O2 -g game.c -o game; mkdir -p kept/deep; cp game kept/deep/any-name; strip game\n"
           "heaptag run --quiet -- ./game");
    assert_cache_is_nameless(heaptag_json("report", "heaptag.out"));
    assert_cache_is_named(heaptag_json("report", "heaptag.out", "--debug-dir", "kept"));
    script("heaptag seal heaptag.out --debug-dir kept; rm -r kept; heaptag seal heaptag.out");
    assert_cache_is_named(heaptag_json("report", "heaptag.out"));
}

Test(sealing, snapshot_seals_a_running_process_whose_later_calls_are_sealed_in_turn) {
    struct process game = start_game();
    assert_succeeded(run_heaptag("snapshot", text("%d", game.pid)));
    script("mkdir early; cp heaptag.out/*.jsonl early; echo >input");
    wait_for_output(game, "more");
    script("rm game");
    assert_succeeded(run_heaptag("seal", text("%d", game.pid)));
    stop(game, SIGKILL);
    assert_cache_is_named(heaptag_json("report", "early"));
    json_t *report = heaptag_json("report", "heaptag.out");
    assert_site_is(report, MORE_BYTES, "load_more game.c:7");
    assert_no_limit(report, "module_missing");
}

Test(sealing, sealers_and_a_process_that_all_write_at_once_lose_no_line) {
    enum { ROUNDS = 5 };
    struct process game = start_game();
    for (int round = 1; round <= ROUNDS; round++) {
        struct process sealer =
            start_with(.argv = LIST(project_path("build/heaptag"), "seal", "heaptag.out"));
        struct process other =
            start_with(.argv = LIST(project_path("build/heaptag"), "seal", "heaptag.out"));
        kill(game.pid, SIGUSR1);
        wait_for_snapshot(only_trace(), round);
        assert_succeeded(finish(sealer));
        assert_succeeded(finish(other));
    }
    script("echo end >input");
    assert_succeeded(finish(game));
    script("rm game");
    cr_assert_eq(json_array_size(lines_of_kind(load_only_trace(), "snapshot")), ROUNDS + 2);
    assert_cache_is_named(heaptag_json("report", "heaptag.out"));
}

Test(sealing, a_sealer_that_dies_in_the_middle_of_a_line_costs_the_process_nothing) {
    struct process game = start_game();
    const char *line = "{\"kind\":\"symbols\",\"module\":1,\"strings\":[\"a\"],"
                       "\"rows\":[[1,0,[1],[[1,0,0,0]]]]}";
    const int lengths[] = {1, 10, 17, 30, 45, (int)strlen(line)};
    int count = sizeof lengths / sizeof *lengths;
    for (int i = 0; i < count; i++) {
        script(text("printf %%s '%.*s' >>%s", lengths[i], line, only_trace()));
        kill(game.pid, SIGUSR1);
        wait_until(contains(read_file(only_trace()), text("\"to\":%d,", i + 1)));
    }
    script("echo end >input");
    assert_succeeded(finish(game));
    script(text("printf %%s '%.30s' >>%s", line, only_trace()));
    for (int sealed = 0; sealed < 2; sealed++) {
        json_t *report = heaptag_json("report", "heaptag.out");
        cr_assert_eq(json_array_size(member(report, "snapshots")), (size_t)count + 2);
        cr_assert_eq(json_array_size(member(report, "limits")), 0, "%s", shown_json(report));
        assert_cache_is_named(report);
        script("heaptag seal heaptag.out; rm -f game");
    }
}

Test(sealing, a_sealer_that_is_killed_as_it_copies_leaves_a_finished_trace_as_it_was) {
    write_game();
    script("cc -O2 -g game.c -o game");
    run_unsealed("./game");
    const char *before = read_file(only_trace());
    for (const char *const *call = LIST("write", "fsync", "/^rename"); *call; call++) {
        struct outcome outcome =
            run(needs_program("strace"), "-o", "log", "-e", text("inject=%s:signal=KILL", *call),
                project_path("build/heaptag"), "seal", "heaptag.out");
        cr_assert_eq(outcome.signal, SIGKILL, "at %s", *call);
        cr_assert_str_eq(read_file(only_trace()), before);
    }
    script("heaptag seal heaptag.out; rm game");
    assert_cache_is_named(heaptag_json("report", "heaptag.out"));
}

Test(sealing, without_room_it_says_so_and_leaves_the_trace_as_it_was) {
    write_game();
    script("cc -O2 -g game.c -o game");
    run_unsealed("./game");
    const char *before = read_file(only_trace());
    struct outcome outcome = run("prlimit", text("--fsize=%zu", strlen(before) + 20),
                                 project_path("build/heaptag"), "seal", "heaptag.out");
    assert_status(outcome, 2);
    assert_contains(outcome.err, "File too large");
    cr_assert_str_eq(read_file(only_path("heaptag.out/*")), before);
}

Test(sealing, what_it_cannot_name_or_write_is_said) {
    write_game();
    script("cc -O2 -g game.c -o game");
    run_unsealed("./game");
    script("gzip -c heaptag.out/* >packed.jsonl.gz");
    struct outcome outcome = run_heaptag("seal", "packed.jsonl.gz");
    assert_status(outcome, 2);
    assert_contains(outcome.err, "gunzip");
    outcome = run_heaptag("seal", "heaptag.out", "--sysroot", "game");
    assert_status(outcome, 2);
    assert_contains(outcome.err, "--sysroot: game: not a folder");
    script("rm game");
    assert_contains(run_heaptag("seal", "heaptag.out").err, "the functions of game have no names");
    assert_limit(heaptag_json("report", "heaptag.out"), "module_missing");
}

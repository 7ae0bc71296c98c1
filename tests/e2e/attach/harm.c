/* An attach harms no program, and a refusal says why. `make test-attach` repeats these far more. */
#include <signal.h>
#include <stdint.h>
#include <string.h>

#include "tests/e2e/attach/attached.h"

TestSuite(attach_harm, .timeout = 3000);

static long repeats(long usual) {
    return getenv("TEST_ATTACHES") ? strtol(getenv("TEST_ATTACHES"), NULL, 10) : usual;
}

Test(attach_harm, blocked_calls_go_on_as_if_nothing_had_happened) {
    struct process programs[4];
    for (int i = 0; i < 4; i++) {
        programs[i] = when_ready(start_with(.argv = LIST(fixture("attach/running"), "block"),
                                            .settings = LIST(text("CALL=%d", i))));
        attach_to(programs[i], "--rule", "span fill_cache");
        detach_from(programs[i]);
    }
    for (int i = 0; i < 4; i++) assert_ends_well(programs[i]);
}

Test(attach_harm, a_large_write_moves_all_its_bytes_and_a_dlerror_stays) {
    struct process programs[] = {start_playing("write_much"), start_playing("keep_dlerror")};
    for (int i = 0; i < 6; i++) {
        attach_to(programs[i % 2], "--rule", "span fill_cache");
        detach_from(programs[i % 2]);
    }
    for (int i = 0; i < 2; i++) assert_ends_well(programs[i]);
}

Test(attach_harm, a_lock_that_a_worker_inherited_does_not_hang_it) {
    struct process programs[] = {start_playing("orphan_exit_lock"),
                                 start_playing("orphan_loader_lock")};
    struct outcome outcome = run_heaptag("attach", pid_of(programs[0]));
    assert_succeeded(outcome);
    assert_contains(outcome.err, "attached to 2 processes");
    assert_contains(run_heaptag("attach", pid_of(programs[1])).err, "its loader can't be used");
    for (int i = 0; i < 2; i++) assert_ends_well(programs[i]);
}

Test(attach_harm, a_worker_whose_loader_has_lost_its_cache_is_refused) {
    struct process program = start_playing("orphan_loaders_cache");
    assert_contains(run_heaptag("attach", pid_of(program)).err, "its loader can't be used");
    assert_ends_well(program);
}

Test(attach_harm, threads_may_hammer_malloc_dlopen_and_fork) {
    struct process program = start_playing("hammer");
    for (long i = 0; i < repeats(4); i++) {
        struct outcome outcome = run_heaptag("attach", pid_of(program), "--out", "out", "--rule",
                                             i % 2 ? "span fill_cache" : "timer add_up", "--stacks",
                                             i % 3 ? "full" : "sampled");
        /* Only the first attach loads the library, and a child may be forked in the middle of that.
         */
        if (i || !contains(outcome.err, "forked just as")) assert_succeeded(outcome);
        detach_from(program);
        run("rm", "-r", "out");
    }
    assert_ends_well(program);
}

/* strace kills the command at a call of ptrace that a seeded sequence picks. */
Test(attach_harm, the_command_may_be_killed_at_any_step) {
    struct process program = start_playing("obey");
    uint64_t state = 1;
    for (long i = 0; i < repeats(60) / 5; i++) {
        for (const char *const *command = LIST("attach", "detach"); *command; command++) {
            state = state * 6364136223846793005U + 1442695040888963407U;
            unsigned call = 1 + (unsigned)(state >> 33) % (i % 2 ? 130 : 900);
            run(needs_program("strace"), "-qqo", "/dev/null", "-e", "trace=ptrace", "-e",
                text("inject=ptrace:signal=KILL:when=%u", call), project_path("build/heaptag"),
                *command, pid_of(program), "--out", "killed");
        }
    }
    run_heaptag("detach", pid_of(program));
    attach_to(program, "--out", "out");
    play_round(program, 1);
    assert_has_one_round(heaptag_json("report", "out"));
    assert_ends_well(program);
}

static void assert_refused(struct process program, const char *cause) {
    struct outcome outcome = run_heaptag("attach", pid_of(program), "--out", "refused");
    assert_status(outcome, 2);
    assert_contains(outcome.err, cause);
    cr_assert_not(file_exists("refused"));
}

Test(attach_harm, with_no_safe_moment_it_gives_up) {
    struct process program = start_playing("stay_in_allocator");
    assert_refused(program, "no thread was at a safe point");
    assert_ends_well(program);
}

Test(attach_harm, a_refusal_names_its_cause) {
    struct process programs[] = {
        when_ready(start_with(.argv = LIST(fixture("attach/alone")))),
        when_ready(start_with(.argv = LIST(fixture("attach/running"), "obey"), .preload = true)),
        start_playing("obey_without_flock"), start_playing("obey_without_reboot"),
        start_playing("obey")};
    assert_refused(programs[0], "statically linked");
    assert_refused(programs[1], "started under heaptag");
    assert_refused(programs[2], "seccomp filter may end it for calling flock");
    attach_to(programs[3], "--quiet");
    assert_refused(programs[3], "already attached");
    assert_refused((struct process){.pid = 4194303}, "no such process");

    assert_succeeded(run("cp", project_path("build/heaptag"), libheaptag(), "."));
    assert_succeeded(run("chmod", "777", "."));
    assert_contains(
        run("setpriv", "--reuid=65534", "./heaptag", "attach", pid_of(programs[4]), "--out", "out")
            .err,
        "another user's, and tracing that takes CAP_SYS_PTRACE; run heaptag as root");

    struct process tracer = start_with(.argv = LIST(needs_program("strace"), "-o", "/dev/null",
                                                    "-p", pid_of(programs[4])));
    wait_until(contains(read_file(tracer.err_path), "attached"));
    assert_refused(programs[4], text("strace (pid %d) is already tracing it", tracer.pid));
    stop(tracer, SIGINT);
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++) assert_ends_well(programs[i]);
}

Test(attach_harm, the_check_of_a_filter_knows_each_call_that_the_library_makes) {
    /* These are the program's own calls, and a macro's parameter. */
    const char *exempt =
        " mlock2 mlockall seccomp rt_sigsuspend rt_sigpending pselect6 epoll_pwait "
        "io_pgetevents signalfd signalfd4 name ";
    const char *known = read_file(project_path("report/attach/seccomp.c"));
    each_line (call, run("grep", "-rohP", "(?<=SYS_)[a-z0-9_]+", project_path("preload"),
                         project_path("tagger"))
                         .out)
        cr_expect(contains(known, text("CALL(%s)", call)) || contains(exempt, text(" %s ", call)),
                  "%s", call);
}

/* Fails each of heaptag's own system calls in turn, with strace. A call is heaptag's if the library
 * is on its stack. */
#include <string.h>

#include "tests/support/harness.h"

/* Its filter spares strace from stopping at the calls that it doesn't trace. Calls are failed by
 * their number, so none may depend on the time, as those for a point of the timeline do. */
static struct outcome tour_under_strace(const char *calls, const char *option) {
    return run(needs_program("strace"), "--seccomp-bpf", "-f", "-e", calls, option, "-o",
               "strace.log", "-E", "HEAPTAG_RULES=my.rules", "-E", "HEAPTAG_INTERVAL=1h", "-E",
               text("LD_PRELOAD=%s", libheaptag()), fixture("hazards/observer"), "tour");
}

/* These have no way to report a failure, or are the program's own request passed on. */
static bool can_fail(const char *name) {
    return !contains(" brk exit_group rt_sigreturn ", text(" %s ", name));
}

static void assert_harmless_to_fail(const char *name, json_int_t occurrence) {
    const char *error = contains(name, "map") || contains(name, "madvise") ? "ENOMEM" : "EIO";
    const char *option = text("--inject=%s:error=%s:when=%lld", name, error, occurrence);
    struct outcome outcome = tour_under_strace(name, option);
    /* strace skips the call that it fails, but a real close frees its descriptor whatever it says.
     */
    bool same_output = strcmp(name, "close") == 0 ? contains(outcome.out, "ok\n")
                                                  : strcmp(outcome.out, "ok\n") == 0;
    cr_expect(outcome.status == 0 && same_output, "%s: status %d: %s%s", option, outcome.status,
              outcome.out, outcome.err);
}

Test(failing_calls, none_harms_the_program) {
    needs(run(needs_program("strace"), "-k", "true").status == 0, "strace with stacks, and ptrace");
    write_file("my.rules", "tag work function work");
    assert_succeeded(tour_under_strace("all", "-k"));
    json_t *occurrences = keep_for_test(json_object());
    const char *name = NULL; /* the call whose stack is being read, until it has been tried */
    int tried = 0;
    char *log = (char *)read_file("strace.log");
    for (char *line; (line = strsep(&log, "\n"));) {
        if (line[0] != ' ') {
            line += strspn(line, "0123456789 "); /* the pid */
            name = strchr(line, '(') ? strsep(&line, "(") : NULL;
            if (name)
                json_object_set_new(
                    occurrences, name,
                    json_integer(json_integer_value(json_object_get(occurrences, name)) + 1));
        } else if (contains(line, "libheaptag.so(hostcall_make")) {
            name = NULL; /* the program's own call */
        } else if (name && contains(line, "libheaptag.so") && can_fail(name)) {
            assert_harmless_to_fail(name, number_at(occurrences, name));
            name = NULL;
            tried++;
        }
    }
    cr_assert_gt(tried, 30, "only %d calls were heaptag's", tried);
}

Test(failing_calls, nor_does_one_that_fails_for_good_in_a_forked_child) {
    struct outcome outcome = behaves_natively("hazards/refusals", "every_call");
    cr_assert_str_eq(outcome.out, "ok\n");
    assert_number(finished_snapshot(outcome.pid), "live_bytes", 100 + MARKER_BYTES);

    /* Whatever a child could write is exact, or says why it isn't. */
    struct paths traces = find_paths("heaptag.out/*.jsonl");
    cr_assert_gt(traces.count, 24);
    for (size_t i = 0; i < traces.count; i++) {
        if (strcmp(traces.path[i], trace_path_of(outcome.pid)) == 0) continue;
        struct outcome answer = run_heaptag("report", traces.path[i], "--json");
        if (answer.status == 2 && !*read_file(traces.path[i])) continue;
        json_t *report = json_printed_by(answer);
        json_t *limits = member(report, "limits");
        if (number_at(member(report, "heap"), "live_bytes") != 30000)
            assert_limit(report, "uncounted");
        if (json_array_size(limits) == 0) assert_tag_holds(report, "spread", 3000, 30000);
    }
}

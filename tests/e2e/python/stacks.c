/* Python's calls and objects. `make test-python` runs these on each version, as TEST_PYTHON. */
#include "tests/support/harness.h"

TestSuite(python, .timeout = 120);

enum { MB = 1000000 };

static const char *scenarios(void) {
    return project_path("tests/fixtures/python/scenarios.py");
}

#define PLAYING(scenario) \
    python_under_test(), scenarios(), scenario, fixture("python/libextension.so")

static struct outcome play(const char *scenario, const char *const *settings) {
    struct outcome outcome =
        run_with(.argv = LIST(PLAYING(scenario)), .settings = settings, .preload = true);
    assert_succeeded(outcome);
    return outcome;
}

/* The number of the first line of scenarios.py that has this text. */
static int line_with(const char *part) {
    const char *source = read_file(scenarios()), *found = strstr(source, part);
    cr_assert(found, "%s", part);
    int line = 1;
    while (source < found) line += *source++ == '\n';
    return line;
}

/* Python may keep a few small objects beside the block. */
static json_t *site_holding(json_t *report, json_int_t bytes) {
    size_t index;
    json_t *site;
    json_array_foreach(member(report, "sites"), index, site) {
        json_int_t beside = number_at(site, "live_bytes") - bytes;
        if (beside >= 0 && beside < 50000) return site;
    }
    cr_assert_fail("no site holds %lld in %s", bytes, shown_json(member(report, "sites")));
    return NULL;
}

static void assert_site(json_t *report, json_int_t bytes, const char *function, const char *code) {
    json_t *site = site_holding(report, bytes);
    assert_string(site, "function", function);
    assert_string(site, "file", scenarios());
    assert_number(site, "line", line_with(code));
}

Test(python, each_kind_of_function_is_a_site_and_the_standard_library_is_not) {
    play("kinds", NULL);
    json_t *report = heaptag_json("report", "heaptag.out");
    bool qualifies = !contains(run(python_under_test(), "--version").out, " 3.10.");
    assert_site(report, 1 * MB, qualifies ? "Cart.add" : "add", "bytearray(1 * MB");
    assert_site(report, 2 * MB, "pages", "bytearray(2 * MB");
    assert_site(report, 3 * MB, "answer", "bytearray(3 * MB");
    assert_site(report, 4 * MB, "in_thread", "bytearray(4 * MB");
    assert_site(report, 5 * MB, "größe_容量", "bytearray(5 * MB");
    assert_number(row(report, "sites", "make_frame"), "line", line_with("append(Frame())"));
    assert_between(row(report, "sites", "make_frame"), "live_bytes", 6 * MB, 6 * MB + 1000);
    assert_site(report, 7 * MB, "encode", "json.dumps(rows))");
}

/* A bytearray's own object is beside its bytes where objects are counted. */
static void assert_numbered_sites(const char *file, int expected, bool by_line) {
    json_t *report = heaptag_json("report", "heaptag.out", "--by", "stack", "--top", "1000");
    int count = 0;
    size_t index;
    json_t *stack;
    json_array_foreach(member(report, "stacks"), index, stack) {
        json_int_t number = number_at(stack, "live_bytes") - 10000;
        if (number < 0 || number_at(stack, "live_blocks") != 1) continue;
        json_t *call = find_where(member(stack, "calls"), "file", file);
        if (!call) continue;
        if (by_line)
            assert_number(call, "line", number);
        else
            assert_string(call, "function", text("f%lld", number));
        count++;
    }
    cr_assert_eq(count, expected, "%d sites", count);
}

Test(python, every_line_of_a_long_function_has_its_own_number) {
    play("lines", NULL);
    assert_numbered_sites("spread.py", 200, true);
}

Test(python, freed_code_lends_its_name_to_no_other) {
    struct outcome outcome = play("reuse", NULL);
    /* Without the GIL, only a collection frees code. */
    if (!contains(python_under_test(), "t/bin/")) cr_assert_lt(strtol(outcome.out, NULL, 10), 150);
    assert_numbered_sites("<string>", 300, false);
}

Test(python, an_extension_has_its_own_site_and_its_place_among_pythons_calls) {
    play("extension", LIST("HEAPTAG_CHECK_STACKS=1"));
    assert_string(site_holding(heaptag_json("report", "heaptag.out"), 9 * MB), "function",
                  "keep_named");
    const char *folded = run_heaptag("export", "heaptag.out", "--format", "folded").out;
    write_file("folded", folded);
    assert_succeeded(run("grep", "-qE",
                         "main;.*<module>;extension;.*call_back;.*called_back;keep[; ].*8000000$",
                         "folded"));
    assert_number(member(last_snapshot(load_only_trace()), "stack_check"), "differences", 0);
}

Test(python, rules_tag_by_function_in_the_run_and_afterwards) {
    write_file("shop.rules", "tag carts function add\ntag web function answer\nwrapper pages\n");
    play("kinds", LIST("HEAPTAG_RULES=shop.rules"));
    json_t *reports[] = {heaptag_json("report", "heaptag.out"),
                         heaptag_json("report", "heaptag.out", "--rules", "shop.rules")};
    for (size_t i = 0; i < 2; i++) {
        assert_between(row(reports[i], "tags", "carts"), "live_bytes", MB, MB + 5000);
        assert_between(row(reports[i], "tags", "web"), "live_bytes", 3 * MB, 3 * MB + 5000);
        assert_site(reports[i], 2 * MB, "kinds", "list(pages())");
    }
}

Test(python, a_forked_worker_has_its_names_after_sigkill) {
    const char *pid = text("%ld", strtol(play("forked", NULL).out, NULL, 10));
    json_t *site = row(heaptag_json("report", "heaptag.out", "--pid", pid), "sites", "in_worker");
    assert_between(site, "live_bytes", 3 * MB, 3 * MB + 1000);
    assert_number(site, "line", line_with("def in_worker") + 1);
}

static void assert_objects_agree_with_tracemalloc(const char *allocator, const char *stacks,
                                                  int percent) {
    struct outcome traced = run_with(.argv = LIST(PLAYING("objects")),
                                     .settings = LIST("PYTHONTRACEMALLOC=1", allocator));
    play("objects", LIST("HEAPTAG_PYTHON=objects", allocator, stacks, "HEAPTAG_SAMPLE_BYTES=256",
                         "HEAPTAG_SAMPLE_SEED=1"));
    json_t *report = heaptag_json("report", "heaptag.out", "--top", "100"), *expected, *site;
    json_t *lines = member(parse_json(traced.out), "lines");
    cr_assert_geq(json_array_size(lines), 5);
    size_t index, other;
    json_array_foreach(lines, index, expected) {
        json_int_t held = 0, bytes = number_at(expected, "bytes");
        json_array_foreach(member(report, "sites"), other, site) {
            if (strcmp(string_at(site, "module"), "scenarios.py") == 0 &&
                number_at(site, "line") == number_at(expected, "line"))
                held += number_at(site, "live_bytes");
        }
        cr_expect_leq(llabs(held - bytes), bytes * percent / 100, "%lld at %s", held,
                      shown_json(expected));
    }
    assert_number(member(report, "mappings"), "python_arena_bytes", 0);
    assert_no_limit(report, "python_arenas");
    assert_no_limit(report, "missed_free");
}

Test(python, objects_agree_with_tracemalloc) {
    assert_objects_agree_with_tracemalloc("PYTHONMALLOC=default", "HEAPTAG_STACKS=full", 1);
}

Test(python, objects_agree_with_tracemalloc_when_python_replaces_its_allocator) {
    assert_objects_agree_with_tracemalloc("PYTHONMALLOC=debug", "HEAPTAG_STACKS=caller", 1);
}

/* The smallest line has 1,250 samples, and so a standard error under 3%. */
Test(python, sampled_objects_are_near_tracemalloc) {
    assert_objects_agree_with_tracemalloc("PYTHONMALLOC=default", "HEAPTAG_STACKS=sampled", 12);
}

Test(python, small_objects_have_brief_stacks_unless_a_rule_needs_whole_ones) {
    play("objects", LIST("HEAPTAG_PYTHON=objects", "HEAPTAG_OUT=brief"));
    assert_limit(heaptag_json("report", "brief"), "objects_brief");
    play("objects",
         LIST("HEAPTAG_PYTHON=objects", "HEAPTAG_RULE_LINES=tag all function Py_BytesMain"));
    json_t *report = heaptag_json("report", "heaptag.out");
    assert_no_limit(report, "objects_brief");
    assert_number(row(report, "tags", "all"), "live_bytes",
                  number_at(member(report, "heap"), "live_bytes"));
}

Test(python, threads_may_allocate_while_it_shuts_down) {
    for (int i = 0; i < 3; i++) play("ending", NULL);
}

Test(python, off_leaves_the_stacks_native) {
    play("kinds", LIST("HEAPTAG_PYTHON=off"));
    cr_assert_not(contains(read_file(only_path("heaptag.out/*.jsonl")), "scenarios.py"));
}

static const char *sampled_functions(json_t *record) {
    /* On a crowded machine, the wait for a processor is longer still. */
    return shown_json(json_object_get(record, "cpu_stack")
                          ?: member(member(record, "cause"), "stack"));
}

Test(python, a_slow_request_is_sampled_with_its_python_calls) {
    play("sampled", LIST("HEAPTAG_SLOW=1ms"));
    json_t *read = heaptag_json("read", "heaptag.out"), *records = member(read, "records");
    needs_hardware(!find_row(read, "limits", "slow_unsampled"), "Linux 5.10");
    cr_assert_eq(json_array_size(records), 2);
    const char *functions = sampled_functions(json_array_get(records, 0));
    if (run(python_under_test(), "-c", "import sys; sys.exit('t' in sys.abiflags)").status)
        cr_assert_null(strstr(functions, "add_up"), "%s", functions);
    else
        assert_contains(functions, "[\"add_up\", \"sampled\", \"<module>\"");
}

/* Samples may take a quarter of its CPU time, and the rest is a margin. */
Test(python, costly_samples_leave_a_thread_time_to_run) {
    json_t *work = json_printed_by(play("sampled_deep", LIST("HEAPTAG_SLOW=1ms")));
    cr_assert_geq(number_at(work, "percent"), 30, "%s", shown_json(work));
}

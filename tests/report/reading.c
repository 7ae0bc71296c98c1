#include <string.h>

#include "tests/report/sample.h"

TestSuite(reading, .timeout = 60);

static void assert_reads_as_the_shop(const char *content) {
    struct profile *profile = profile_from(content, NULL);
    struct table sites = table_from(profile, BY_SITE);
    cr_assert_eq(sites.count, 2);
    cr_assert_eq(counts_named(&sites, "shop+0x10")->live_bytes, 2148);
    cr_assert_eq(counts_named(&sites, "shop+0x10")->at_peak_bytes, 2148);
    cr_assert_eq(counts_named(&sites, "libpng+0x20")->live_bytes, 300);
    cr_assert_eq(profile->trace.limits.count + profile->limits.count, 0);
}

static const char *refusal_of(const char *content) {
    struct failure failure;
    cr_assert_null(try_profile(content, NULL, &failure));
    assert_contains(failure.text, ".jsonl");
    return failure.text;
}

static const char *repeated(char character, size_t count) {
    return memset(keep_for_test(xcalloc(count + 1, 1)), character, count);
}

Test(reading, cells_amend_those_of_their_base) {
    assert_reads_as_the_shop(shop_trace);
}

Test(reading, any_spelling_of_the_same_json_reads_the_same) {
    assert_reads_as_the_shop(replaced(shop_trace, "[[0,1],[1,2]", "[[0, 1], [1, 2]"));
    assert_reads_as_the_shop(
        replaced(shop_trace, "'kind':'nodes','first':1", "'first':1,'kind':'nodes'"));
    assert_reads_as_the_shop(
        text("\xef\xbb\xbf%s", replaced(shop_trace, "]]}\n", "]]}\r\n\r\n \n")));
    assert_reads_as_the_shop(text("%.*s", (int)strlen(shop_trace) - 1, shop_trace));
}

Test(reading, unknown_kinds_keys_and_columns_are_skipped) {
    assert_reads_as_the_shop(text("%s{'kind':'weather','rows':7}\n", shop_trace));
    assert_reads_as_the_shop(replaced(shop_trace, "[1,20,16]", "[1,20,16,9]"));
    assert_reads_as_the_shop(replaced(shop_trace, "[1,20,16]", "[1,20,16,'more']"));
    assert_reads_as_the_shop(replaced(shop_trace, "[2,3]]}", "[2,3]],'later':[[5,5]]}"));
}

Test(reading, cells_with_no_snapshot_are_void) {
    assert_reads_as_the_shop(
        text("%s{'kind':'cells','seq':3,'rows':[[1,1,1,1,1,0,9,9,9,9,9,0]]}\n", shop_trace));
}

Test(reading, snapshots_go_by_number_and_not_by_place) {
    const char *late = "{'kind':'snapshot','seq':3,'reason':'command','live_bytes':1}\n";
    const char *running = replaced(shop_trace, "'exit'", "'signal'");
    struct profile *profile = profile_from(replaced(running, "\n", text("\n%s", late)), NULL);
    cr_assert_eq(trace_last(&profile->trace)->seq, 3);
    assert_reads_as_the_shop(text("%s%s", shop_trace, late));
}

Test(reading, what_is_no_trace_is_refused_with_its_cause) {
    assert_contains(refusal_of(""), "empty");
    assert_contains(refusal_of("name,size\n"), "not a heaptag trace");
    assert_contains(refusal_of("{'kind':'snapshot'}\n"), "not a heaptag trace");
    assert_contains(refusal_of(replaced(shop_trace, "'format':1", "'format':2")), "newer");
    assert_contains(refusal_of(text("%s%s\n", shop_trace, repeated('[', 100000))),
                    "line 13 is nested too deeply");
    assert_contains(refusal_of(text("%s%s\n", shop_trace, repeated('7', TRACE_LINE_MAX + 1))),
                    "line 13 is too long");
}

Test(reading, a_trace_cut_anywhere_gives_its_whole_snapshots_and_a_limit) {
    size_t header = strcspn(shop_trace, "\n");
    const char *first = strstr(shop_trace, "{'kind':'cells','seq':2");
    for (size_t length = header; length < strlen(shop_trace) - 1; length += 7) {
        struct profile *profile = profile_from(text("%.*s", (int)length, shop_trace), NULL);
        struct table sites = table_from(profile, BY_SITE);
        cr_assert_eq(table_sum(&sites, 0).live_bytes, shop_trace + length + 1 >= first ? 400 : 0);
        cr_assert(has_limit(profile, "trace_unfinished"));
        bool between_lines = shop_trace[length] == '\n' || shop_trace[length - 1] == '\n';
        cr_assert_eq(has_limit(profile, "trace_truncated"), !between_lines);
    }
}

Test(reading, what_a_damaged_line_held_is_unattributed) {
    struct profile *profile =
        profile_from(replaced(shop_trace, "{'kind':'cells','seq':1", "{'kind':'cel"), NULL);
    struct table sites = table_from(profile, BY_SITE);
    cr_assert_eq(counts_named(&sites, "(unattributed)")->live_bytes, 300);
    cr_assert(has_limit(profile, "trace_damaged") && has_limit(profile, "rows_missing"));
}

Test(reading, false_ids_are_reported_and_totals_hold) {
    static const char *const faults[][2] = {
        {"[[0,1],[1,2]", "[[1,1],[3,2]"}, {"[[0,1],[1,2]", "[[0,99],[1,2]"},
        {"[1,20,16]", "[-4,20,16]"},      {"'nodes','first':1", "'nodes','first':4000000000"},
        {"'base':1", "'base':2"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        struct profile *profile =
            profile_from(replaced(shop_trace, faults[i][0], faults[i][1]), NULL);
        struct table stacks = table_from(profile, BY_STACK);
        cr_assert_eq(table_sum(&stacks, 0).live_bytes, 2448);
        cr_assert(has_limit(profile, "stacks_damaged"), "%s", faults[i][1]);
    }
}

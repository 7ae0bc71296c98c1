#include <string.h>

#include "tests/report/sample.h"

TestSuite(answers, .timeout = 60);

static const char *tag_of_images(const char *rules) {
    struct table tags = table_from(profile_from(shop_trace, rules), BY_TAG);
    cr_assert_eq(counts_named(&tags, "carts")->live_bytes, 2148, "a pushed tag always holds");
    cr_assert_eq(tags.rows[1].counts.live_bytes, 300);
    return tags.rows[1].name;
}

Test(answers, fresh_tags_follow_the_order_of_the_rules_language) {
    cr_assert_str_eq(tag_of_images(""), "libpng");
    cr_assert_str_eq(tag_of_images("tag background thread load*"), "background");
    cr_assert_str_eq(tag_of_images("tag background thread load*\ntag mine library shop"), "mine");
    cr_assert_str_eq(tag_of_images("tag mine library shop\ntag png library libpng.so*"), "png");
}

Test(answers, a_stack_with_only_the_runtime_known_is_tagged_by_it) {
    const char *trace =
        replaced(shop_trace, "[[1,20,16],[2,40,32],[3,70,64]]", "[[0,0,0],[3,40,32],[0,0,0]]");
    struct table tags = table_from(profile_from(trace, ""), BY_TAG);
    cr_assert_eq(counts_named(&tags, "libc")->live_bytes, 300);
}

Test(answers, fresh_rules_bring_their_own_unmatched_limits) {
    struct profile *matched = profile_from(shop_trace, "tag png library libpng");
    table_from(matched, BY_TAG);
    cr_assert_not(has_limit(matched, "rule_unmatched"));
    struct profile *idle = profile_from(shop_trace, "tag z library libz\nendpoint serve");
    table_from(idle, BY_TAG);
    cr_assert(has_limit(idle, "rule_unmatched") && has_limit(idle, "rule_needs_run"));
}

Test(answers, a_wrapper_rule_of_the_run_moves_the_site_to_its_caller) {
    const char *rules = "\n{'kind':'rules','rows':['wrapper libpng+0x20']}\n";
    struct table sites = table_from(profile_from(replaced(shop_trace, "\n", rules), NULL), BY_SITE);
    cr_assert_eq(counts_named(&sites, "shop+0x10")->live_bytes, 2448);
}

Test(answers, the_highest_peak_comes_with_its_own_rows) {
    const char *lower = "{'kind':'cells','seq':3,'rows':[[1,1,1,1,1,0,2,2148,0,0,2000,0]]}\n"
                        "{'kind':'snapshot','seq':3,'reason':'exit','base':2,'live_bytes':300,"
                        "'peak_bytes':2300,'allocs':5,'alloc_bytes':2448}\n";
    struct profile *profile =
        profile_from(text("%s%s", replaced(shop_trace, "'exit'", "'api'"), lower), NULL);
    struct table sites = table_from(profile, BY_SITE);
    cr_assert_eq(sites.count, 2);
    cr_assert_eq(counts_named(&sites, "shop+0x10")->at_peak_bytes, 2148);
    cr_assert_eq(counts_named(&sites, "shop+0x10")->live_bytes, 0);
}

static struct difference difference_of(struct profile *from, struct profile *to, int64_t first) {
    struct question question = {first, SEQ_DEFAULT, .tables = groupings_usual() | KEY(BY_STACK)};
    struct difference difference;
    struct failure failure;
    cr_assert(difference_make(&difference, from, to, &question, &failure));
    return difference;
}

Test(answers, a_thread_that_is_renamed_or_finishes_has_not_changed_by_that) {
    struct profile *profile = profile_from(shop_trace, NULL);
    struct difference difference = difference_of(profile, profile, 1);
    cr_assert_eq(difference.tables[BY_THREAD].count, 1);
    cr_assert_eq(counts_named(&difference.tables[BY_THREAD], "main")->live_bytes, 2048);
    difference_free(&difference);
}

Test(answers, two_runs_match_by_name_whatever_their_ids_and_addresses) {
    const char *moved = replaced(replaced(shop_trace, "[1,20,16]", "[1,28,16]"),
                                 "'main','id':1,'tid':7", "'main','id':5,'tid':70");
    struct difference difference =
        difference_of(profile_from(shop_trace, NULL), profile_from(moved, NULL), SEQ_DEFAULT);
    for (size_t i = 0; i < GROUPING_COUNT; i++) cr_assert_eq(difference.tables[i].count, 0);
    difference_free(&difference);
}

static void write_process(int pid, int parent, const char *run, int start, int bytes) {
    const char *counts =
        text("'live_bytes':%d,'peak_bytes':%d,'at_peak_bytes':%d", bytes, bytes, bytes);
    write_file(text("shop.%d.%d.jsonl", pid, start),
               json_of(text("{'kind':'header','format':1,'program':'shop','pid':%d,'ppid':%d,"
                            "'run':'%s','start_unix_us':%d}\n"
                            "{'kind':'snapshot','seq':1,'reason':'exit',%s,"
                            "'tags':[{'name':'carts',%s}]}\n",
                            pid, parent, run, start, counts, counts)));
}

Test(answers, a_folder_means_the_tree_of_its_newest_run) {
    write_process(5, 1, "old", 1, 9000);
    write_process(6, 5, "old", 99, 9000);
    write_process(10, 1, "new", 10, 1);
    write_process(11, 10, "new", 11, 20);
    write_process(12, 10, "new", 12, 300);
    write_process(13, 11, "new", 13, 40);
    write_file("notes.jsonl", "no trace\n");

    struct subject subject;
    struct failure failure;
    cr_assert(subject_open(&subject, &(struct selection){.target = "."}, &failure));
    cr_assert_eq(subject.profile->trace.header.pid, 12);
    cr_assert_eq(counts_named(&subject.tags, "carts")->live_bytes, 361);
    const char *tree = "";
    array_each (member, &subject.members)
        tree = text("%s %zu:%d", tree, member->depth, (int)member->header.pid);
    cr_assert_str_eq(tree, " 0:10 1:11 2:13 1:12");
    cr_assert(has_limit(subject.profile, "trace_unreadable"));
    subject_free(&subject);

    cr_assert(subject_open(&subject, &(struct selection){.target = ".", .pid = 6}, &failure));
    cr_assert_eq(counts_named(&subject.tags, "carts")->live_bytes, 18000);
    subject_free(&subject);
    cr_assert_not(subject_open(&subject, &(struct selection){.target = ".", .pid = 8}, &failure));
    subject_free(&subject);
}

static const char *headline_of(struct profile *profile, int64_t from, int64_t to) {
    struct difference difference;
    struct failure failure;
    if (!difference_make(&difference, profile, profile, &(struct question){.from = from, .to = to},
                         &failure))
        return failure.text;
    char *line;
    size_t length;
    struct output output = {.stream = open_memstream(&line, &length)};
    print_change_headline(&output, &difference);
    fclose(output.stream);
    difference_free(&difference);
    return keep_for_test(line);
}

Test(answers, the_headline_says_grew_shrank_or_held) {
    struct profile *shop = profile_from(shop_trace, NULL);
    cr_assert_str_eq(headline_of(shop, 0, 2),
                     "heap grew 2.4 KB from snapshot 0 to 2: carts +2.1 KB, images +300 B\n");
    cr_assert_str_eq(headline_of(shop, 2, 1),
                     "heap shrank 2.0 KB from snapshot 2 to 1: carts -2.0 KB\n");
    cr_assert_str_eq(headline_of(shop, 1, 1), "heap held its size from snapshot 1 to 1\n");
    assert_contains(headline_of(shop, 1, 3), "no snapshot 3");
}

Test(answers, one_table_sums_several_processes_and_outlasts_them) {
    struct call_tree tree = {0};
    struct query query = {.keys = KEY(BY_TAG) | KEY(BY_SITE) | KEY(BY_PATH), .tree = &tree};
    struct table table = {0};
    for (int i = 0; i < 3; i++) {
        struct failure failure;
        const char *trace = replaced(shop_trace, "'pid':7", text("'pid':%d", 10 + i));
        struct profile *profile =
            profile_load(write_file("one.jsonl", json_of(trace)), NULL, &failure);
        struct moment moment = moment_at(profile, trace_last(&profile->trace));
        if (i == 2) moment_empty(&moment);
        query_add(&table, &query, &moment, 1);
        moment_free(&moment);
        profile_free(profile);
    }
    table_sort(&table, COUNTER_LIVE_BYTES);
    cr_assert_eq(table.count, 2);
    cr_assert_str_eq(table.rows[1].names[BY_TAG], "images");
    cr_assert_str_eq(table.rows[1].site->function, "libpng+0x20");
    cr_assert_str_eq(tree.branches.rows[table.rows[1].branch].function->module, "libc");
    cr_assert_eq(table.rows[1].counts.live_bytes, 2 * 300, "an emptied process holds nothing");
    cr_assert_eq(table.rows[1].counts.allocs, 3 * 3);
    table_free(&table);
    call_tree_free(&tree);
}

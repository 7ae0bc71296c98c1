/* Where a block's tag comes from: a push, a rule or its module. */
#include <string.h>

#include "tests/support/harness.h"

Test(tags, the_innermost_push_wins_with_or_without_pie) {
    for (const char *const *name = LIST("push", "push-no-pie"); *name; name++) {
        json_t *last = final_snapshot(text("tags/%s", *name), "nesting");
        assert_tag_holds(last, "outer", 2, 200);
        assert_tag_holds(last, "inner", 1, 20);
        assert_tag_holds(last, *name, 1, 3);
    }
}

Test(tags, the_header_does_nothing_in_a_static_program) {
    behaves_natively("tags/push-static", "nesting");
    cr_assert_not(file_exists("heaptag.out"));
}

Test(tags, cxx_has_pushes_and_rules_on_demangled_names) {
    for (const char *const *name = LIST("tags/push_cxx", "tags/push_cxx-no-pie"); *name; name++) {
        json_t *last =
            final_snapshot(*name, "containers", .rules = "tag world function game::World::*");
        assert_tag_holds(last, "vector", 2, 3 * sizeof(void *) + 250 * sizeof(int));
        assert_tag_holds(last, "world", 1, 400);
    }
}

Test(tags, a_push_belongs_to_its_thread) {
    assert_tag_holds(final_snapshot("tags/push", "other_thread"), "push", 1, 7);
}

Test(tags, stray_pops_and_deep_pushes_keep_their_balance) {
    json_t *last = final_snapshot("tags/push", "unbalanced");
    assert_limit(last, "tags_deep");
    assert_tag_holds(last, "(overflow)", 1, 10);
    assert_tag_holds(last, "bottom", 1, 20);
}

Test(tags, a_name_is_its_text_and_not_its_address) {
    json_t *last = final_snapshot("tags/push", "reused_buffer");
    for (int i = 0; i < 3; i++) assert_tag_holds(last, text("tag %d", i), 1, 10);
}

Test(tags, totals_stay_exact_past_the_limit_on_tags) {
    json_t *last = final_snapshot("tags/push", "too_many");
    assert_limit(last, "tags_full");
    assert_tag_holds(last, "tag 4000", 1, 10);
    assert_number(last, "live_bytes", 5000 * 10 + MARKER_BYTES);
}

Test(tags, awkward_names_stay_text) {
    char cut[256] = {0};
    json_t *last = final_snapshot("tags/push", "awkward_names");
    assert_tag_holds(last, memset(cut, 'n', 255), 1, 1);
    assert_tag_holds(last, "quote\" slash\\ line\n escape\033[2J", 1, 2);
    assert_tag_holds(last, "caf\u00e9 \ufffd", 1, 3);
}

Test(tags, by_default_a_block_belongs_to_the_module_that_asked) {
    json_t *last = final_snapshot("tags/subsystems", "layers");
    assert_tag_holds(last, "libstore", 2, 1000 + 10);
    assert_tag_holds(last, "subsystems", 3, 300 + 20 + 50000);
}

Test(tags, the_default_looks_past_the_cxx_runtime) {
    assert_tag_holds(final_snapshot("tags/push_cxx", "containers"), "push_cxx", 1, 400);
}

static const char function_rules[] = "tag images function load_*\n"
                                     "tag pixels function decode_pixels\n";

Test(tags, the_innermost_matching_function_wins_but_not_over_a_push) {
    for (const char *const *name = LIST("tags/subsystems", "tags/subsystems-no-pie"); *name;
         name++) {
        json_t *last = final_snapshot(*name, "layers", .rules = function_rules);
        assert_tag_holds(last, "images", 1, 300);
        assert_tag_holds(last, "pixels", 1, 20);
        assert_tag_holds(last, "pushed", 1, 4);
        assert_no_limit(last, "rule_unmatched");
    }
}

Test(tags, a_stripped_program_has_only_its_exported_names) {
    json_t *last = final_snapshot("tags/subsystems-stripped", "layers", .rules = function_rules);
    assert_tag_holds(last, "images", 2, 300 + 20);
    assert_contains(string_at(row(last, "limits", "rule_unmatched"), "text"), "decode_pixels");
}

Test(tags, function_rules_come_before_library_rules_and_those_before_thread_rules) {
    json_t *last = final_snapshot("tags/subsystems", "in_background",
                                  .rules = "tag background thread bio_*\n"
                                           "tag storage library libstore*\n"
                                           "tag visits function visitor\n");
    assert_tag_holds(last, "visits", 1, 50000);
    assert_tag_holds(last, "storage", 2, 1000 + 10);
    assert_tag_holds(last, "background", 3, 600000 + 300 + 20);
}

Test(tags, a_rules_file_works_as_people_save_it) {
    json_t *last =
        final_snapshot("tags/subsystems", "layers",
                       .rules = "\xef\xbb\xbfTAG\t\"my images\"\tFunction\tload_*  # why\r\n"
                                "\r\n"
                                "tag pixels function decode_pixels");
    assert_tag_holds(last, "my images", 1, 300);
    assert_tag_holds(last, "pixels", 1, 20);
    assert_no_limit(last, "bad_rule");
}

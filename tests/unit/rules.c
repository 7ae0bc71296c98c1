#include "tagger/rules/rules.h"
#include "tagger/base/text.h"
#include "tagger/rules/settings.h"
#include "tests/support/accounts.h"

#include <criterion/criterion.h>
#include <fnmatch.h>
#include <signal.h>

static struct rules rules;
static struct rules_error error;

static bool parse(const char *text) {
    rules.count = 0;
    return rules_parse(&rules, text, strlen(text), &error);
}

Test(rules, a_file_as_people_save_it_reads_as_a_clean_one) {
    const char *const forms[] = {
        "tag \"sorted sets\" function zadd*\nwrapper my_alloc\n",
        "\xef\xbb\xbftag \"sorted sets\" function zadd*\r\nwrapper my_alloc\r\n",
        "tag \"sorted sets\" function zadd*\rwrapper my_alloc\r",
        "\n\n  TAG\t\"sorted sets\"\tFunction\xc2\xa0zadd*  # why\n# more\n\t\nWrapper my_alloc",
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        char line[600];
        cr_assert(parse(forms[i]), "%s", error.text);
        cr_assert_eq(rules.count, 2);
        rule_describe(&rules.rows[0], line, sizeof line);
        cr_assert_str_eq(line, "tag \"sorted sets\" function zadd*");
        rule_describe(&rules.rows[1], line, sizeof line);
        cr_assert_str_eq(line, "wrapper my_alloc");
    }
}

Test(rules, a_wrong_line_is_named_and_the_rest_are_kept) {
    const char *const wrong[][2] = {
        {"span a\r\n\r\ntags a function b\r\nspan b", "'tags' is not tag, wrapper"},
        {"span a\n\ntag a func b\nspan b", "'func' is not function, library or thread"},
        {"span a\n\ntag a function\nspan b", "expected: tag NAME"},
        {"span a\n\nspan \"b\nspan b", "a quote is not closed"},
        {"span a\n\nspan b c\nspan b", "takes one function name"},
    };
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        cr_assert_not(parse(wrong[i][0]));
        cr_assert_eq(error.line, 3);
        cr_assert(strstr(error.text, wrong[i][1]), "%s", error.text);
        cr_assert_eq(rules.count, 2);
    }
}

Test(rules, globs_agree_with_fnmatch) {
    static const char *const parts[] = {"a", "b", "*", "?", "[ab]", "[!a]", "[a-c]", "\\*", "[]a]"};
    uint64_t seed = 5;
    for (int round = 0; round < 50000; round++) {
        char glob[40];
        char string[8] = "";
        struct text text = TEXT_IN(glob);
        for (uint64_t n = random_below(&seed, 6); n; n--)
            text_add(&text, parts[random_below(&seed, 9)]);
        for (uint64_t n = random_below(&seed, 6); n; n--)
            string[n - 1] = "abc*]"[random_below(&seed, 5)];
        if (glob_matches(glob, string) != (fnmatch(glob, string, 0) == 0))
            cr_assert_fail("'%s' on '%s'", glob, string);
    }
}

Test(rules, a_function_matches_however_it_is_spelled) {
    const char *const pairs[][2] = {
        {"wrapper grow", "grow.part.0"},
        {"wrapper shop::Cart::add", "_ZN4shop4Cart3addEi"},
        {"wrapper \"shop::Cart::add(int)\"", "_ZN4shop4Cart3addEi"},
        {"wrapper _ZN4shop*", "_ZN4shop4Cart3addEi"},
        {"wrapper shop::add", "_ZN4shop3add17h0123456789abcdefE"},
    };
    struct spellings spellings;
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        cr_assert(parse(pairs[i][0]));
        spellings_of_symbol(&spellings, pairs[i][1]);
        cr_assert_eq(rules_find(&rules, RULE_WRAPPER, &spellings, 0), 0, "%s", pairs[i][0]);
        spellings_of_symbol(&spellings, "grown");
        cr_assert_eq(rules_find(&rules, RULE_WRAPPER, &spellings, 0), -1);
    }
}

static int signal_setting(const char *value) {
    struct settings settings = default_settings;
    const struct setting *setting = setting_table;
    while (strcmp(setting->variable, "HEAPTAG_SIGNAL") != 0) setting++;
    return setting->parse(&settings, value) ? settings.signal : -1;
}

Test(rules, a_signal_is_taken_as_people_write_it) {
    cr_assert_eq(signal_setting("sigUsr2"), SIGUSR2);
    cr_assert_eq(signal_setting("12"), SIGUSR2);
    cr_assert_eq(signal_setting("RTMIN+3"), SIGRTMIN + 3);
    cr_assert_eq(signal_setting("None"), 0);
    const char *const refused[] = {"KILL", "SEGV", "32", "65", "-1", "USR3", "RTMIN+99"};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        cr_assert_eq(signal_setting(refused[i]), -1, "%s", refused[i]);
}

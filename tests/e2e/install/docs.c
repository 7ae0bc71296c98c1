/* The commands that the README and docs/ show, on an installed heaptag. tests/docs/run_page.bash
 * says which are run. */
#include <string.h>

#include "tests/e2e/install/installed.h"

static struct process start_page(const char *page) {
    return start_with(.argv = LIST("sh", "-ec", "mkdir \"$2\"; cd \"$2\"; exec \"$0\" \"$1\"",
                                   project_path("tests/docs/run_page.bash"), page,
                                   text("in %s", strrchr(page, '/') + 1)),
                      .settings = LIST(text("PATH=%s:/usr/bin:/bin:/usr/sbin", installed("bin")),
                                       text("PKG_CONFIG_PATH=%s", installed("share/pkgconfig"))),
                      .seconds = 120);
}

Test(docs, every_command_that_a_page_shows_succeeds) {
    struct outcome pages =
        run("sh", "-c", "find \"$0\" \"$0/docs\" -maxdepth 1 -name '*.md'", project_path("."));
    assert_contains(pages.out, "docs/usage.md");
    each_line (page, pages.out) {
        struct outcome outcome = finish(start_page(page));
        size_t length = strlen(outcome.err);
        cr_expect(outcome.status == 0, "%s, status %d:\n%s", page, outcome.status,
                  outcome.err + (length > 600 ? length - 600 : 0));
    }
}

Test(docs, a_page_can_show_a_file_and_demand_a_status) {
    write_file("page.md",
               "```text\n# my.txt\nhello\n```\n```sh\ngrep hello my.txt\nfalse # exits 1\n"
               "true # exits 1\n```\n");
    struct outcome outcome = finish(start_page(text("%s/page.md", scratch())));
    assert_status(outcome, 1);
    assert_contains(outcome.err, "page.md:8: failed");
}

Test(docs, a_wrong_command_fails_its_page_unless_the_block_is_not_sh) {
    write_file("page.md", "```console\nexit 3\n```\n```sh\nheaptag --version\n```\n"
                          "```sh\nheaptag report --wrong | cat\ntrue\n```\n");
    struct outcome outcome = finish(start_page(text("%s/page.md", scratch())));
    assert_status(outcome, 2);
    assert_contains(outcome.out, "heaptag ");
    assert_contains(outcome.err, "page.md:8: failed");
}

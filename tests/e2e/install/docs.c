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

Test(docs, every_generated_table_is_as_the_code_has_it_now) {
    struct outcome pages = run("grep", "-rl", "^<!-- make docs:", project_path("docs"));
    assert_contains(pages.out, "docs/settings.md");
    each_line (page, pages.out) {
        struct outcome fresh = run(project_path("build/install/describe"), page);
        assert_succeeded(fresh);
        cr_expect(strcmp(read_file(page), fresh.out) == 0, "%s is stale: run `make docs`", page);
    }
}

Test(docs, a_stale_table_is_replaced_and_an_unknown_or_unended_one_is_refused) {
    const char *describe = project_path("build/install/describe");
    write_file("page.md", "before\n<!-- make docs: settings -->\nstale\n<!-- end -->\nafter\n");
    struct outcome fresh = run(describe, "page.md");
    assert_contains(fresh.out, "before\n<!-- make docs: settings -->\n\n| Variable |");
    assert_contains(fresh.out, "\n| `HEAPTAG_OUT` | `--out` |");
    assert_contains(fresh.out, "|\n\n<!-- end -->\nafter\n");
    cr_assert_not(contains(fresh.out, "stale"));
    write_file("page.md", "<!-- make docs: nonsense -->\n<!-- end -->\n");
    assert_status(run(describe, "page.md"), 1);
    write_file("page.md", "<!-- make docs: settings -->\nthe rest of the page\n");
    assert_status(run(describe, "page.md"), 1);
}

Test(docs, every_link_and_anchor_resolves) {
    struct outcome outcome = run(project_path("tests/docs/check_links.sh"), project_path("."));
    cr_assert(outcome.status == 0, "%s%s", outcome.out, outcome.err);
}

Test(docs, a_link_to_a_missing_file_or_heading_is_found) {
    assert_succeeded(run("mkdir", "docs", "report"));
    write_file("README.md", "[a](docs/a.md#run---json) [b](docs/b.md) [c](https://example.org)\n");
    write_file("docs/a.md", "## `run --json`\n```sh\n# Comment\nf[0](x)\n```\n"
                            "[up](../README.md) [here](#run---json) [no](#comment)\n");
    write_file("report/a.c", "/* See docs/a.md and docs/gone.md. */\n");
    struct outcome outcome = run(project_path("tests/docs/check_links.sh"), scratch());
    assert_status(outcome, 1);
    cr_assert_str_eq(outcome.out, "README.md:1: docs/b.md leads nowhere\n"
                                  "docs/a.md:6: #comment leads nowhere\n"
                                  "report/a.c:1: docs/gone.md leads nowhere\n");
}

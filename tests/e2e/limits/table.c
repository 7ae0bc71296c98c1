/* What must follow from tagger/format/limits.h. */
#include "tests/support/harness.h"

Test(limit_table, the_manual_has_the_table_as_it_is_now) {
    struct outcome fresh = run(project_path("build/install/describe"), "codes.md");
    assert_succeeded(fresh);
    cr_assert_str_eq(read_file(project_path("docs/codes.md")), fresh.out, "run `make docs`");
}

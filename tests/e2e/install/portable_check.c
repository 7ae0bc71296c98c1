/* The check that `make portable` ends with, on files that this system's compiler makes. */
#include "tests/support/harness.h"

static void build(const char *output, const char *source, const char *flags) {
    write_file("source.c", source);
    assert_succeeded(run("mkdir", "-p", "tree/bin", "tree/lib/heaptag/private"));
    assert_succeeded(run("sh", "-ec",
                         "cc -shared -fPIC source.c -Wl,--no-as-needed $1 -o \"tree/$0\"", output,
                         flags));
}

static struct outcome check(const char *version) {
    needs_program("patchelf");
    return run(project_path("tools/portable/check.sh"), version, "tree");
}

Test(portable_check, a_symbol_of_a_later_glibc_is_refused) {
    /* gettid came with glibc 2.30. */
    build("bin/tool", "int gettid(void); int call(void) { return gettid(); }", "");
    assert_succeeded(check("2.30"));
    struct outcome outcome = check("2.28");
    assert_status(outcome, 1);
    assert_contains(outcome.err, "tree/bin/tool needs GLIBC_2.30");
}

Test(portable_check, a_library_must_be_carried_and_the_preload_may_need_none) {
    build("bin/tool", "int unused;", "-lz");
    struct outcome outcome = check("2.28");
    assert_status(outcome, 1);
    assert_contains(outcome.err, "tree/bin/tool needs libz.so.1");

    build("lib/heaptag/private/libz.so.1", "int unused;", "");
    assert_succeeded(check("2.28"));
    build("lib/heaptag/libheaptag.so", "int unused;", "-lz");
    assert_contains(check("2.28").err, "libheaptag.so needs libz.so.1");
}

/* Whatever the library exports replaces the program's own of that name. */
#include <string.h>

#include "tests/support/harness.h"

static const char *exports_of(const char *library) {
    struct outcome symbols = run(needs_program("nm"), "--dynamic", "--defined-only",
                                 "--just-symbols", "--without-symbol-versions", library);
    assert_succeeded(symbols);
    return symbols.out;
}

Test(exports, the_library_exports_just_what_is_listed) {
    write_file("found", exports_of(libheaptag()));
    assert_succeeded(run(
        "sh", "-c", "sed 's/#.*//' \"$0\" | xargs -n 1 | sort >listed; sort found | diff listed -",
        project_path("tests/e2e/install/exports.txt")));
}

/* A name that no such library has would fool a program that probes for a feature. */
Test(exports, each_is_in_the_header_or_stands_in_for_a_runtime_function) {
    const char *header = read_file(project_path("preload/heaptag.h"));
    const char *known = text("\n%s%s%s%s", exports_of(needs_library("libc.so.6")),
                             exports_of(needs_library("libstdc++.so.6")),
                             exports_of(needs_library("libjemalloc.so.2")),
                             "free_sized\nfree_aligned_sized\n" /* of C23 */);
    each_line (name, exports_of(libheaptag()))
        cr_expect(strncmp(name, "heaptag_", 8) == 0 ? contains(header, text("%s,", name))
                                                    : contains(known, text("\n%s\n", name)),
                  "%s is neither", name);
}

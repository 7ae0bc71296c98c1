#include "tests/support/needs.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/files.h"

void needs(bool present, const char *what) {
    if (present) return;
    const char *ci = getenv("CI");
    if (ci && strcmp(ci, "true") == 0) cr_assert_fail("needs %s", what);
    cr_skip_test("needs %s", what);
}

void needs_hardware(bool present, const char *what) {
    if (!present) cr_skip_test("needs %s", what);
}

void needs_root(void) {
    needs(geteuid() == 0, "root");
}

const char *python_under_test(void) {
    return getenv("TEST_PYTHON") ?: needs_program("python3");
}

/* PATH is left out: a version manager's shim is not the program that a test means to profile. */
const char *needs_program(const char *name) {
    const char *folders[] = {project_path("build/packages/usr/bin"),
                             project_path("build/packages/usr/sbin"),
                             "/usr/bin",
                             "/usr/sbin",
                             "/bin",
                             "/usr/local/bin"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        const char *path = text("%s/%s", folders[i], name);
        if (access(path, X_OK) == 0) return path;
    }
    needs(false, name);
    return name;
}

const char *needs_library(const char *name) {
    struct paths found = find_paths(text("/usr/lib/*-linux-gnu/%s", name));
    needs(found.count > 0, name);
    return found.path[0];
}

#include "tests/support/files.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <glob.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void *keep_for_test(void *memory) {
    /* What this list reaches is no leak to ASan. */
    static struct kept {
        struct kept *next;
        void *memory;
    } *volatile list;
    struct kept *entry = malloc(sizeof *entry);
    if (!entry || !memory) abort();
    *entry = (struct kept){list, memory};
    list = entry;
    return memory;
}

const char *text(const char *format, ...) {
    char *result = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&result, format, arguments) < 0) abort();
    va_end(arguments);
    return keep_for_test(result);
}

const char *scratch(void) {
    static char *folder;
    if (folder) return folder;
    const char *parent = getenv("TMPDIR");
    /* Short enough to hold a Unix socket. */
    folder =
        (char *)text("%s/%.40s.XXXXXX", parent ? parent : "/tmp", criterion_current_test->name);
    cr_assert(mkdtemp(folder) && chmod(folder, 0755) == 0 && chdir(folder) == 0, "%s: %s", folder,
              strerror(errno));
    return folder;
}

const char *project_path(const char *relative) {
    char *root = keep_for_test(realpath("/proc/self/exe", NULL));
    for (int level = 0; level < 3; level++) *strrchr(root, '/') = '\0'; /* build/tests/RUNNER */
    return text("%s/%s", root, relative);
}

const char *fixture(const char *name) {
    return project_path(text("build/fixtures/%s", name));
}

const char *preloadable(const char *library) {
    const char *link = text("%s/.libraries%s", scratch(), strrchr(library, '/'));
    mkdir(".libraries", 0755);
    cr_assert(symlink(library, link) == 0 || errno == EEXIST, "%s: %s", link, strerror(errno));
    return link;
}

const char *libheaptag(void) {
    return preloadable(project_path("build/libheaptag.so"));
}

const char *write_file(const char *path, const char *content) {
    scratch();
    FILE *file = fopen(path, "we");
    cr_assert(file && fputs(content, file) >= 0 && fclose(file) == 0, "%s: %s", path,
              strerror(errno));
    return path;
}

const char *read_file(const char *path) {
    scratch();
    FILE *file = fopen(path, "re");
    cr_assert(file, "%s: %s", path, strerror(errno));
    char *content = NULL, chunk[1 << 16];
    size_t size = 0;
    FILE *copy = open_memstream(&content, &size);
    while (!feof(file) && !ferror(file))
        fwrite(chunk, 1, fread(chunk, 1, sizeof chunk, file), copy);
    fclose(copy);
    fclose(file);
    return keep_for_test(content);
}

bool file_exists(const char *path) {
    scratch();
    return access(path, F_OK) == 0;
}

struct paths find_paths(const char *pattern) {
    scratch();
    glob_t *matches = keep_for_test(calloc(1, sizeof *matches));
    glob(pattern, 0, NULL, matches);
    return (struct paths){matches->gl_pathc, matches->gl_pathv};
}

const char *only_path(const char *pattern) {
    struct paths found = find_paths(pattern);
    cr_assert(found.count == 1, "%zu files match %s in %s", found.count, pattern, scratch());
    return found.path[0];
}

bool contains(const char *whole, const char *part) {
    return strstr(whole, part) != NULL;
}

/* Paths, text and the test's scratch folder. The first use of any helper that touches files makes
 * that folder and enters it, so a relative path always means a file of this test's own. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Takes over memory from malloc, which then lasts until the test ends. */
void *keep_for_test(void *memory);
const char *text(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The scratch folder's absolute path. */
const char *scratch(void);
/* The absolute path of "tools/rules/redis.rules" or "build/heaptag". */
const char *project_path(const char *relative);
/* The absolute path of what tests/fixtures/NAME.c built: "heap/wrappers", "loader/libleaf.so". */
const char *fixture(const char *name);
/* A path to a library that LD_PRELOAD can hold, even if the project's path has a space. */
const char *preloadable(const char *library);
const char *libheaptag(void);

/* Returns the path. */
const char *write_file(const char *path, const char *content);
const char *read_file(const char *path);
bool file_exists(const char *path);

struct paths {
    size_t count;
    char **path; /* sorted */
};
struct paths find_paths(const char *pattern);
/* The one file that matches a glob. */
const char *only_path(const char *pattern);

#define assert_contains(whole, part)                                                 \
    do {                                                                             \
        const char *whole_ = (whole), *part_ = (part);                               \
        cr_assert(contains(whole_, part_), "no \"%s\" in:\n%.4000s", part_, whole_); \
    } while (0)
bool contains(const char *whole, const char *part);

/* Up to the first empty one. It cuts the text up. */
#define each_line(line, lines) \
    for (char *rest_ = (char *)(lines), *line; (line = strsep(&rest_, "\n")) && *line;)

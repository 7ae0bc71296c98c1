#include "report/symbols/source_path.h"

#include <string.h>
#include <unistd.h>

#include "report/base/array.h"
#include "report/base/files.h"

/* Takes "." and ".." out of an absolute path, in place. */
static void tidy(char *path) {
    char *end = path;
    for (const char *part = path; *part;) {
        size_t length = 1 + strcspn(part + 1, "/");
        if (length == 3 && starts_with(part, "/.."))
            while (end > path && *--end != '/') continue;
        else if (length > 2 || (length == 2 && part[1] != '.'))
            end = (char *)memmove(end, part, length) + length;
        part += length;
    }
    *end = '\0';
}

const char *source_path(const char *folder, const char *file) {
    if (*file != '/' && (!folder || *folder != '/')) return name_of(file);
    const char *whole = *file == '/' ? name_of(file) : name_printf("%s/%s", folder, file);
    char *tidied = xstrdup(whole);
    tidy(tidied);
    /* The build folder may be gone, or ".." may lead out of a symbolic link. */
    bool astray = strstr(whole, "/../") && access(tidied, F_OK) != 0 && access(whole, F_OK) == 0;
    const char *path = astray ? whole : name_of(tidied);
    free(tidied);
    return path;
}

bool source_is_standard(const char *file) {
    static const char *const folders[] = {
        "/include/c++/",     "/rustc/",          "/rust/deps/",  "library/alloc/src/",
        "library/core/src/", "library/std/src/", "/adainclude/", "/include/d/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (strstr(file, folders[i])) return true;
    /* Node's own modules */
    return starts_with(file, "node:");
}

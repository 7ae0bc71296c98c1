#include "report/query/python.h"

#include <fnmatch.h>
#include <string.h>

static bool matches(const char *glob, const char *text) {
    return fnmatch(glob, text, FNM_EXTMATCH) == 0;
}

static bool is_numpy(const char *path) {
    return matches("*-packages/numpy/*", path) || matches("*-packages/numpy.libs/*", path);
}

/* The methods that dataclasses and namedtuple write have no file. */
static bool is_generated(const struct place *place) {
    return strcmp(place->file, "<string>") == 0 &&
           (starts_with(place->function, "__create_fn__.") ||
            strcmp(place->function, "__init__") == 0 || strcmp(place->function, "<lambda>") == 0);
}

bool python_line_is_standard(const struct place *place) {
    const char *file = place->file;
    if (strstr(file, "-packages/")) return is_numpy(file);
    return starts_with(file, "<frozen ") || starts_with(file, "<__array_function__ ") ||
           matches("*/lib?(64)/python3@(.+([0-9])?(t)|+([0-9])?(t).zip)/*", file) ||
           is_generated(place);
}

bool python_extension_is_standard(const char *path) {
    /* A library that one of them loads may have a path that passes through their folder. */
    const char *in_folder = strstr(path, "/lib-dynload/");
    return is_numpy(path) ||
           (in_folder && !strstr(in_folder, "/../") && !strstr(path, "/_ctypes."));
}

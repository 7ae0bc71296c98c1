#include "preload/scripts/python/layouts.h"

#include "preload/loader/dynamic.h"
#include "preload/state/profiler.h"
#include "tagger/base/text.h"

struct python_layout python_layout;

// clang-format off
static const struct python_layout layouts[] = {
    /* release  thread  cframe  frame                code                               sizes */
    {10, false, 24, 48, 0, 8,   24, 32, 96, 32, 0,   112, 104, 40, 120, 0,   0,   176,  16, 48, 72, 2},
    {11, false, 0,  56, 8, 16,  48, 32, 56, 68, 0,   128, 112, 72, 136, 168, 0,   184,  16, 48, 72, 2},
    {12, false, 0,  56, 0, 8,   8,  0,  56, 70, 0,   128, 112, 68, 136, 176, 0,   192,  16, 40, 56, 2},
    {13, false, 72, 0,  0, 0,   8,  0,  56, 70, 0,   128, 112, 68, 136, 184, 0,   200,  16, 40, 56, 2},
    {13, true,  72, 0,  0, 0,   8,  0,  56, 70, 0,   144, 128, 84, 152, 200, 0,   216,  32, 56, 72, 2},
    {14, false, 72, 0,  0, 0,   8,  0,  56, 74, 0,   128, 112, 68, 136, 192, 0,   208,  16, 40, 56, 2},
    {14, true,  72, 0,  0, 0,   8,  0,  56, 78, 72,  144, 128, 84, 152, 208, 224, 232,  32, 56, 72, 8},
};
// clang-format on

void *python_variable(const struct link_map *module, const char *name) {
    return dynamic_address(dynamic_executable(), name) ?: dynamic_address(module, name);
}

static bool has_size(const struct link_map *module, const struct python_layout *layout,
                     const char *type_name, size_t size) {
    const char *type = python_variable(module, type_name);
    return type && *(const size_t *)(type + layout->object_size + TYPE_BASIC_SIZE) == size;
}

/* A fork of CPython, or a build that traces references, has objects of other sizes. */
static bool fits(const struct link_map *module, const struct python_layout *layout) {
    return has_size(module, layout, "PyBaseObject_Type", layout->object_size) &&
           has_size(module, layout, "PyUnicode_Type", layout->compact_size + sizeof(void *)) &&
           has_size(module, layout, "PyCode_Type", layout->code_size);
}

/* Structures still change in alphas and betas, such as "3.14.0b1". */
static bool is_release(const char *version, const struct python_layout *layout) {
    char series[16];
    struct text text = TEXT_IN(series);
    text_add(&text, "3.");
    text_number(&text, layout->minor);
    text_add(&text, ".");
    return strncmp(version, series, text.length) == 0 && !strpbrk(version, "ab");
}

bool python_layout_find(const struct link_map *module) {
    const char *(*get_version)(void) = dynamic_address(module, "Py_GetVersion");
    const char *whole = get_version ? get_version() : "";
    char name[32];
    struct text text = TEXT_IN(name);
    text_add(&text, "Python ");
    const char *version = name + text.length;
    text_bytes(&text, whole, strcspn(whole, " "));

    bool free_threaded = dynamic_symbol(module, "_Py_MergeZeroLocalRefcount");
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        if (layouts[i].free_threaded != free_threaded || !is_release(version, &layouts[i]) ||
            !fits(module, &layouts[i]))
            continue;
        python_layout = layouts[i];
        return true;
    }
    profiler_limit(LIMIT_INTERPRETER_UNKNOWN, name,
                   "heaptag knows CPython 3.10 to 3.14 but not this build, so stacks have only "
                   "native calls and its objects are not counted");
    return false;
}

#include "report/export/paths.h"

#include <string.h>

#include "report/base/printable.h"

const char *path_step(const char *name) {
    char *copy = xstrdup(printable(name));
    for (char *at = copy; (at = strchr(at, ';'));) *at = ':';
    const char *step = name_of(copy);
    free(copy);
    return step;
}

struct call_tree *paths_tree(struct paths *paths) {
    paths->tree.by_name = true;
    return &paths->tree;
}

char *path_text(struct paths *paths, uint32_t branch) {
    if (!branch) return xstrdup("(no stack)");
    const struct branch *branches = paths->tree.branches.rows;
    array_reach(&paths->steps, paths->tree.branches.count);
    const char **steps = paths->steps.rows;
    size_t size = 0;
    for (uint32_t at = branch; at; at = branches[at].parent) {
        if (!steps[at]) steps[at] = path_step(branches[at].function->function);
        size += strlen(steps[at]) + 1;
    }
    char *text = xcalloc(size + 1, 1);
    for (uint32_t at = branch; at; at = branches[at].parent) {
        size_t length = strlen(steps[at]);
        if (at != branch) text[size - 1] = ';';
        size -= length + 1;
        mempcpy(text + size, steps[at], length);
    }
    return text;
}

void paths_free(struct paths *paths) {
    call_tree_free(&paths->tree);
    free(paths->steps.rows);
}

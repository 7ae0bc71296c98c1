#include "report/export/paths.h"

#include <string.h>

#include "report/render/text.h"

const char *path_step(const char *name) {
    char *copy = xstrdup(printable(name));
    for (char *at = copy; (at = strchr(at, ';'));) *at = ':';
    const char *step = name_of(copy);
    free(copy);
    return step;
}

/* The index has two kinds of key: a name alone finds its spelling, and with a parent, its path. */
static uint32_t extend(struct paths *paths, uint32_t parent, const char *name) {
    array_reach(&paths->rows, 1);
    uint32_t spelled = map_get(&paths->index, (uintptr_t)name);
    uint32_t *slot = map_slot(&paths->index, key_join(key_join(0, parent), (uintptr_t)name));
    if (*slot) return *slot;
    struct path path = {spelled ? paths->rows.rows[spelled].name : path_step(name), parent};
    uint32_t id = *slot = (uint32_t)paths->rows.count;
    *array_add(&paths->rows) = path;
    if (!spelled) *map_slot(&paths->index, (uintptr_t)name) = id;
    return id;
}

void paths_begin_profile(struct paths *paths) {
    free(paths->by_node.rows);
    memset(&paths->by_node, 0, sizeof paths->by_node);
}

uint32_t path_of_node(struct paths *paths, struct profile *profile, uint32_t node) {
    if (!node) return extend(paths, 0, name_of("(no stack)"));
    const struct node *nodes = profile->stacks.nodes.rows;
    array_reach(&paths->by_node, profile->stacks.nodes.count);
    ARRAY(uint32_t) unknown = {0};
    for (; node && !paths->by_node.rows[node]; node = nodes[node].parent)
        *array_add(&unknown) = node;
    uint32_t path = paths->by_node.rows[node];
    while (unknown.count) {
        node = unknown.rows[--unknown.count];
        const struct place *inner = symbols_places(profile->symbols, nodes[node].call);
        size_t count = 1;
        while (inner[count - 1].inlined) count++;
        while (count) path = extend(paths, path, inner[--count].function);
        paths->by_node.rows[node] = path;
    }
    free(unknown.rows);
    return path;
}

char *path_text(const struct paths *paths, uint32_t path) {
    const struct path *rows = paths->rows.rows;
    size_t size = 0;
    for (uint32_t at = path; at; at = rows[at].parent) size += strlen(rows[at].name) + 1;
    char *text = xcalloc(size + 1, 1);
    for (uint32_t at = path; at; at = rows[at].parent) {
        size_t length = strlen(rows[at].name);
        if (at != path) text[size - 1] = ';';
        size -= length + 1;
        mempcpy(text + size, rows[at].name, length);
    }
    return text;
}

void paths_free(struct paths *paths) {
    free(paths->rows.rows);
    free(paths->by_node.rows);
    map_free(&paths->index);
}

#include "report/base/names.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "report/base/array.h"
#include "report/base/map.h"

/* This one needs size_t from those above. */
#include <libiberty/hashtab.h>

static htab_t names;
static ARRAY(void *) objects;
static struct map object_index;
static void (*forget_cache)(void);

static int same_text(const void *a, const void *b) {
    return strcmp(a, b) == 0;
}

const char *name_of(const char *text) {
    if (!names) names = htab_create(1024, htab_hash_string, same_text, free);
    void **slot = htab_find_slot(names, text, INSERT);
    if (!*slot) *slot = xstrdup(text);
    return *slot;
}

char *text_vprintf(const char *format, va_list arguments) {
    char *text;
    if (vasprintf(&text, format, arguments) < 0) xmalloc_failed(strlen(format));
    return text;
}

const char *name_printf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vprintf(format, arguments);
    va_end(arguments);
    const char *name = name_of(text);
    free(text);
    return name;
}

const void *name_object(uint64_t key, const void *object, size_t size) {
    void **copy = array_keyed(&objects, &object_index, key);
    if (!*copy) *copy = xmemdup(object, size, size);
    return *copy;
}

void names_on_forget(void (*forget)(void)) {
    forget_cache = forget;
}

void names_forget(void) {
    if (forget_cache) forget_cache();
    while (objects.count) free(objects.rows[--objects.count]);
    map_free(&object_index);
    if (names) htab_delete(names);
    names = NULL;
}

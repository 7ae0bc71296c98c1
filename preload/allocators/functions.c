#include "preload/allocators/functions.h"

#include "preload/loader/next.h"

#include <string.h>

#define STANDARD(name, action, ...) \
    { name, NAMES_STANDARD, ACTION_##action, __VA_ARGS__ }
#define MIMALLOC(name, action, ...) \
    { name, NAMES_MIMALLOC, ACTION_##action, __VA_ARGS__ }
#define TCMALLOC(name, action, ...) \
    { name, NAMES_TCMALLOC, ACTION_##action, __VA_ARGS__ }
#define NEW_ROW(name, ...) {#name, NAMES_OPERATORS, ACTION_NEW, .size = 1},
#define DELETE_ROW(name) {#name, NAMES_OPERATORS, ACTION_FREE, .block = 1},

/* A function of mimalloc's, and the one that takes a heap first. */
#define AFTER_HEAP(argument) ((argument) ? (argument) + 1 : 0)
#define AND_IN_HEAP(name, action, at_block, at_count, at_size)                           \
    MIMALLOC(name, action, .block = (at_block), .count = (at_count), .size = (at_size)), \
        MIMALLOC("heap_" name, action, .block = AFTER_HEAP(at_block),                    \
                 .count = AFTER_HEAP(at_count), .size = AFTER_HEAP(at_size))

/* The same, with the forms that take an alignment, and then an offset, last. */
#define AND_ALIGNED(name, ...)                                                 \
    AND_IN_HEAP(name, __VA_ARGS__), AND_IN_HEAP(name "_aligned", __VA_ARGS__), \
        AND_IN_HEAP(name "_aligned_at", __VA_ARGS__)

/* mi_wcsdup is left to the mi_malloc that it calls, since its characters differ between releases.
 */
static const struct allocator_function functions[] = {
    STANDARD("malloc", ALLOCATE, .size = 1),
    STANDARD("calloc", ALLOCATE, .count = 1, .size = 2),
    STANDARD("valloc", ALLOCATE, .size = 1),
    STANDARD("pvalloc", ALLOCATE, .size = 1),
    STANDARD("memalign", ALLOCATE, .size = 2),
    STANDARD("aligned_alloc", ALLOCATE, .size = 2),
    STANDARD("posix_memalign", ALLOCATE, .size = 3, .by_reference = true),
    STANDARD("mallocx", ALLOCATE, .size = 1),
    STANDARD("strdup", COPY_TEXT, .block = 0),
    STANDARD("strndup", COPY_TEXT, .block = 0),
    STANDARD("realpath", COPY_TEXT, .block = 2),
    STANDARD("realloc", RESIZE, .block = 1, .size = 2),
    STANDARD("rallocx", RESIZE, .block = 1, .size = 2),
    STANDARD("reallocarray", RESIZE, .block = 1, .count = 2, .size = 3),
    STANDARD("reallocarr", RESIZE, .block = 1, .count = 2, .size = 3, .by_reference = true),
    STANDARD("reallocf", RESIZE_OR_FREE, .block = 1, .size = 2),
    STANDARD("xallocx", EXPAND_AT_LEAST, .block = 1, .size = 2),
    STANDARD("free", FREE, .block = 1),
    STANDARD("cfree", FREE, .block = 1),
    STANDARD("free_sized", FREE, .block = 1),
    STANDARD("free_aligned_sized", FREE, .block = 1),
    STANDARD("dallocx", FREE, .block = 1),
    STANDARD("sdallocx", FREE, .block = 1),

    AND_ALIGNED("malloc", ALLOCATE, 0, 0, 1),
    AND_ALIGNED("zalloc", ALLOCATE, 0, 0, 1),
    AND_ALIGNED("calloc", ALLOCATE, 0, 1, 2),
    AND_ALIGNED("realloc", RESIZE, 1, 0, 2),
    AND_ALIGNED("rezalloc", RESIZE, 1, 0, 2),
    AND_ALIGNED("recalloc", RESIZE, 1, 2, 3),
    AND_IN_HEAP("malloc_small", ALLOCATE, 0, 0, 1),
    AND_IN_HEAP("zalloc_small", ALLOCATE, 0, 0, 1),
    AND_IN_HEAP("mallocn", ALLOCATE, 0, 1, 2),
    AND_IN_HEAP("reallocn", RESIZE, 1, 2, 3),
    AND_IN_HEAP("reallocf", RESIZE_OR_FREE, 1, 0, 2),
    AND_IN_HEAP("strdup", COPY_TEXT, 0, 0, 0),
    AND_IN_HEAP("strndup", COPY_TEXT, 0, 0, 0),
    AND_IN_HEAP("realpath", COPY_TEXT, 2, 0, 0),
    MIMALLOC("mbsdup", COPY_TEXT, .block = 0),
    MIMALLOC("dupenv_s", COPY_TEXT, .by_reference = true),
    MIMALLOC("theap_malloc", ALLOCATE, .size = 2),
    MIMALLOC("theap_malloc_small", ALLOCATE, .size = 2),
    MIMALLOC("theap_malloc_aligned", ALLOCATE, .size = 2),
    MIMALLOC("theap_zalloc", ALLOCATE, .size = 2),
    MIMALLOC("theap_zalloc_small", ALLOCATE, .size = 2),
    MIMALLOC("theap_calloc", ALLOCATE, .count = 2, .size = 3),
    MIMALLOC("theap_realloc", RESIZE, .block = 2, .size = 3),
    MIMALLOC("umalloc", ALLOCATE, .size = 1),
    MIMALLOC("umalloc_small", ALLOCATE, .size = 1),
    MIMALLOC("umalloc_aligned", ALLOCATE, .size = 1),
    MIMALLOC("uzalloc_small", ALLOCATE, .size = 1),
    MIMALLOC("uzalloc_aligned", ALLOCATE, .size = 1),
    MIMALLOC("ucalloc", ALLOCATE, .count = 1, .size = 2),
    MIMALLOC("urealloc", RESIZE, .block = 1, .size = 2),
    MIMALLOC("ufree", FREE, .block = 1),
    MIMALLOC("aligned_recalloc", RESIZE, .block = 1, .count = 2, .size = 3),
    MIMALLOC("aligned_offset_recalloc", RESIZE, .block = 1, .count = 2, .size = 3),
    MIMALLOC("expand", EXPAND, .block = 1, .size = 2),
    MIMALLOC("_expand", EXPAND, .block = 1, .size = 2),
    MIMALLOC("new", NEW, .size = 1),
    MIMALLOC("new_nothrow", NEW, .size = 1),
    MIMALLOC("new_aligned", NEW, .size = 1),
    MIMALLOC("new_aligned_nothrow", NEW, .size = 1),
    MIMALLOC("new_n", NEW, .count = 1, .size = 2),
    MIMALLOC("heap_alloc_new", NEW, .size = 2),
    MIMALLOC("heap_alloc_new_n", NEW, .count = 2, .size = 3),
    MIMALLOC("new_realloc", RESIZE, .block = 1, .size = 2),
    MIMALLOC("new_reallocn", RESIZE, .block = 1, .count = 2, .size = 3),
    MIMALLOC("free_size", FREE, .block = 1),
    MIMALLOC("free_aligned", FREE, .block = 1),
    MIMALLOC("free_size_aligned", FREE, .block = 1),
    MIMALLOC("free_small", FREE, .block = 1),
    MIMALLOC("heap_destroy", DESTROY_HEAP, .block = 0),
    MIMALLOC("heap_new", OWN, .block = 0),
    MIMALLOC("heap_new_ex", OWN, .block = 0),
    MIMALLOC("heap_new_in_arena", OWN, .block = 0),

    TCMALLOC("malloc_skip_new_handler", ALLOCATE, .size = 1),
    TCMALLOC("new", NEW, .size = 1),
    TCMALLOC("new_nothrow", NEW, .size = 1),
    TCMALLOC("new_aligned", NEW, .size = 1),
    TCMALLOC("new_aligned_nothrow", NEW, .size = 1),
    TCMALLOC("newarray", NEW, .size = 1),
    TCMALLOC("newarray_nothrow", NEW, .size = 1),
    TCMALLOC("newarray_aligned", NEW, .size = 1),
    TCMALLOC("newarray_aligned_nothrow", NEW, .size = 1),
    TCMALLOC("delete", FREE, .block = 1),
    TCMALLOC("delete_sized", FREE, .block = 1),
    TCMALLOC("delete_nothrow", FREE, .block = 1),
    TCMALLOC("delete_aligned", FREE, .block = 1),
    TCMALLOC("delete_sized_aligned", FREE, .block = 1),
    TCMALLOC("delete_aligned_nothrow", FREE, .block = 1),
    TCMALLOC("deletearray", FREE, .block = 1),
    TCMALLOC("deletearray_sized", FREE, .block = 1),
    TCMALLOC("deletearray_nothrow", FREE, .block = 1),
    TCMALLOC("deletearray_aligned", FREE, .block = 1),
    TCMALLOC("deletearray_sized_aligned", FREE, .block = 1),
    TCMALLOC("deletearray_aligned_nothrow", FREE, .block = 1),

    NEW_OPERATORS(NEW_ROW) DELETE_OPERATORS(DELETE_ROW)};

const struct allocator_function inner_function = {"", .action = ACTION_INNER};

const struct allocator_function *function_named(const char *name, unsigned vocabularies) {
    size_t length = strcspn(name, ".");
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (functions[i].vocabulary & vocabularies && *functions[i].name == *name &&
            strncmp(functions[i].name, name, length) == 0 && !functions[i].name[length])
            return &functions[i];
    return NULL;
}

/* Growing arrays. One that is zeroed is empty; release it with free(array.rows). As everywhere in
 * the tool, memory comes from libiberty's xmalloc family, which ends the command when it runs out.
 */
#pragma once

#include <libiberty/libiberty.h>
#include <stddef.h>
#include <stdlib.h>

#define ARRAY(type)             \
    struct {                    \
        __typeof__(type) *rows; \
        size_t count, capacity; \
    }

#define COUNT_OF(rows) (sizeof(rows) / sizeof(__typeof__((rows)[0])))
#define ARRAY_ROW_SIZE(array) sizeof(__typeof__(*(array)->rows))

/* Makes the array at least `wanted` rows long. New rows are zero. Rows may move. */
#define array_reach(array, wanted)                                                   \
    ((array)->rows = array_grown((array)->rows, &(array)->count, &(array)->capacity, \
                                 ARRAY_ROW_SIZE(array), (wanted)))

/* A new last row, zeroed. */
#define array_add(array) \
    (array_reach(array, (array)->count + 1), &(array)->rows[(array)->count - 1])

#define array_sort(array, compare)                                                         \
    ((array)->count ? qsort((array)->rows, (array)->count, ARRAY_ROW_SIZE(array), compare) \
                    : (void)0)

#define array_each(row, array)                              \
    for (__typeof__(*(array)->rows) *(row) = (array)->rows; \
         (row) && (row) < (array)->rows + (array)->count; (row)++)

/* For comparison functions: -1, 0 or 1. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

void *array_grown(void *rows, size_t *count, size_t *capacity, size_t row_size, size_t wanted)
    __attribute__((returns_nonnull));

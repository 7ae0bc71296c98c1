#include "report/base/array.h"

#include <string.h>

void *array_grown(void *rows, size_t *count, size_t *capacity, size_t row_size, size_t wanted) {
    if (wanted > *capacity || !rows) {
        *capacity = wanted > 2 * *capacity ? wanted : 2 * *capacity;
        rows = xrealloc(rows, *capacity * row_size);
    }
    if (wanted > *count) {
        memset((char *)rows + *count * row_size, 0, (wanted - *count) * row_size);
        *count = wanted;
    }
    return rows;
}

/* Shell sort, since qsort calls malloc. */
#pragma once

#include <stddef.h>

/* `key_of` is a function or macro that gives a row's number. The least comes first. */
#define SORT_BY(rows, count, key_of)                                               \
    for (size_t gap = (count); gap > 1;) {                                         \
        gap = gap < 5 ? 1 : gap * 5 / 11;                                          \
        for (size_t i = gap; i < (count); i++) {                                   \
            __typeof__(*(rows)) moving = (rows)[i];                                \
            size_t j = i;                                                          \
            for (; j >= gap && key_of(moving) < key_of((rows)[j - gap]); j -= gap) \
                (rows)[j] = (rows)[j - gap];                                       \
            (rows)[j] = moving;                                                    \
        }                                                                          \
    }

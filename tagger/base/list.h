/* Arrays that grow without malloc, and whose rows never move. One that is zeroed is empty. A list
 * must stay where it is until it is closed, and is for one thread. */
#pragma once

#include "tagger/base/region.h"

#define LIST(type)              \
    struct {                    \
        __typeof__(type) *rows; \
        size_t count;           \
        struct region memory;   \
    }

#define LIST_BYTES_MAX (UINT64_C(1) << 34)

bool list_grow(struct region *memory, size_t bytes);

ALWAYS_INLINE bool list_has_room(struct region *memory, size_t bytes) {
    return LIKELY(bytes < LOAD_RELAXED(memory->ready)) || list_grow(memory, bytes + 1);
}

/* Sets its length. Rows that it never had are zero. False, with no change, when memory is short. */
#define list_resize(list, wanted)                                                                 \
    ({                                                                                            \
        size_t wanted_ = (wanted);                                                                \
        bool room_ = list_has_room(&(list)->memory, wanted_ * sizeof(__typeof__(*(list)->rows))); \
        if (room_) {                                                                              \
            (list)->rows = (void *)(list)->memory.start;                                          \
            (list)->count = wanted_;                                                              \
        }                                                                                         \
        room_;                                                                                    \
    })

/* Adds a row, and is false when memory is short. */
#define list_push(list, ...)                                          \
    ({                                                                \
        bool pushed_ = list_resize(list, (list)->count + 1);          \
        if (pushed_) (list)->rows[(list)->count - 1] = (__VA_ARGS__); \
        pushed_;                                                      \
    })

#define list_close(list) (region_close(&(list)->memory), (list)->rows = NULL, (list)->count = 0)

#define list_each(row, list)                              \
    for (__typeof__(*(list)->rows) *(row) = (list)->rows; \
         (row) && (row) < (list)->rows + (list)->count; (row)++)

/* How many of the rows, which are sorted by `start`, start at or below an address. */
#define rows_starting_by(rows, count, address)          \
    ({                                                  \
        size_t low_ = 0;                                \
        for (size_t high_ = (count); low_ < high_;) {   \
            size_t middle_ = low_ + (high_ - low_) / 2; \
            if ((rows)[middle_].start <= (address))     \
                low_ = middle_ + 1;                     \
            else                                        \
                high_ = middle_;                        \
        }                                               \
        low_;                                           \
    })

#define START_OF(row) ((row).start)

typedef LIST(uint32_t) index_list;
typedef LIST(uint64_t) word_list;

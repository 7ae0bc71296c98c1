/* A hash map from 64-bit keys to 32-bit values, flat so that millions of keys stay cheap. One that
 * is zeroed is empty. The value 0 means absent, so callers store an index plus one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

/* The key's value, to read or set. Valid until the next call. */
uint32_t *map_slot(struct map *map, uint64_t key);
uint32_t map_get(const struct map *map, uint64_t key);
/* Numbers the keys from 0 in the order that they are first seen. For maps used in no other way. */
uint32_t map_number(struct map *map, uint64_t key);
void map_free(struct map *map);

/* One key for a sequence of words: start from 0 and join each in turn. */
uint64_t key_join(uint64_t key, uint64_t word);

/* The row of an array that has the key, which is added, zeroed, if the key is new. */
#define array_keyed(array, index, key)             \
    ({                                             \
        size_t position_ = map_number(index, key); \
        array_reach(array, position_ + 1);         \
        &(array)->rows[position_];                 \
    })

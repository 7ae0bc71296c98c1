#include "report/base/map.h"

#include "report/base/array.h"

struct map_entry {
    uint64_t key;
    uint32_t value;
};

uint64_t key_join(uint64_t key, uint64_t word) {
    /* A function's address differs from run to run, so a file can't be made to collide. */
    uint64_t mixed = (key + (uintptr_t)key_join) * 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ (mixed >> 32) ^ word) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 29)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 32);
}

static struct map_entry *probe(const struct map *map, uint64_t key) {
    size_t mask = map->capacity - 1;
    size_t at = key_join(0, key) & mask;
    while (map->entries[at].value && map->entries[at].key != key) at = (at + 1) & mask;
    return &map->entries[at];
}

static void grow(struct map *map) {
    struct map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->entries = xcalloc(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value) *probe(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

uint32_t *map_slot(struct map *map, uint64_t key) {
    if (3 * map->count >= 2 * map->capacity) grow(map);
    struct map_entry *entry = probe(map, key);
    if (!entry->value) {
        entry->key = key;
        map->count++;
    }
    return &entry->value;
}

uint32_t map_get(const struct map *map, uint64_t key) {
    return map->capacity ? probe(map, key)->value : 0;
}

uint32_t map_number(struct map *map, uint64_t key) {
    uint32_t *slot = map_slot(map, key);
    if (!*slot) *slot = (uint32_t)map->count;
    return *slot - 1;
}

void map_free(struct map *map) {
    free(map->entries);
    *map = (struct map){0};
}

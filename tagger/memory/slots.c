#include "tagger/memory/slots.h"

#include <string.h>

uint16_t slots_take(struct slots *slots, uint32_t most) {
    if (slots->count < most) return (uint16_t)slots->count;
    struct slot newest = slots->rows[most - 1];
    uint32_t dropped = 0;
    __int128 smallest = 0;
    for (uint32_t i = 0; i + 1 < most; i++) {
        struct slot before = i ? slots->rows[i - 1] : (struct slot){0};
        struct slot after = slots->rows[i + 1];
        __int128 gap = (__int128)(after.time_us - before.time_us) * 2 * (newest.allocs + 1) +
                       (__int128)(after.allocs - before.allocs) * newest.time_us;
        if (i && gap > smallest) continue;
        smallest = gap;
        dropped = i;
    }
    uint16_t number = slots->rows[dropped].number;
    size_t later = --slots->count - dropped;
    memmove(slots->rows + dropped, slots->rows + dropped + 1, later * sizeof *slots->rows);
    return number;
}

void slots_append(struct slots *slots, struct slot slot) {
    slots->rows[slots->count++] = slot;
}

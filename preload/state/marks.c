#include "preload/state/marks.h"

_Atomic uint8_t sampled_marks[MARKS];

void sampled_change_mark(const void *block, int change) {
    _Atomic uint8_t *mark = sampled_mark_of(block);
    uint8_t seen = LOAD_RELAXED(*mark);
    while (seen != UINT8_MAX &&
           !atomic_compare_exchange_weak(mark, &seen, (uint8_t)(seen + change)))
        continue;
}

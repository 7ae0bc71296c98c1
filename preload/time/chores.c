#include "preload/time/chores.h"

#include "preload/output/snapshots.h"
#include "preload/output/timeline.h"

void chores_do(unsigned chores) {
    if (self.chores) {
        self.chores |= (uint8_t)chores;
        return;
    }
    if (chores & CHORE_STREAM) snapshots_stream_records();
    if (chores & CHORE_TICK) timeline_tick();
}

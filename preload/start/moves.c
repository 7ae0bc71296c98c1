#include "preload/start/moves.h"

#include "preload/heap/give_back.h"
#include "preload/scripts/scripts.h"
#include "preload/state/profiler.h"
#include "tagger/ledger/slots.h"

static void heap_moved(int64_t total) {
    give_back_if_fallen(total);
    struct timing_record *timing = view_timing(&profiler.heap.ledger.view);
    if (!timing || !view_count(&profiler.heap.ledger.view, SECTION_OPEN_REQUESTS)) return;
    if (total > LOAD_RELAXED(timing->served_bytes)) STORE_RELAXED(timing->served_bytes, total);
    scripts_look_for_teardown();
}

void moves_open(void) {
    profiler.heap.moved = heap_moved;
}

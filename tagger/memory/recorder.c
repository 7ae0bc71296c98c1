#include "tagger/memory/recorder.h"

#include <string.h>

/* How much unused time can be saved up. It pays for the first points, which fault pages in. */
enum { PACE_CREDIT_US = 1000000 };

int64_t pace_charge(struct pace *pace, int64_t now_us, int64_t cost_us) {
    if (pace->paid_until_us < now_us - PACE_CREDIT_US)
        pace->paid_until_us = now_us - PACE_CREDIT_US;
    pace->paid_until_us += cost_us * pace->share;
    return pace->paid_until_us;
}

void recorder_open(struct recorder *recorder, struct heap *heap) {
    if (recorder->heap) {
        region_close(&recorder->sums);
        region_close(&recorder->history_of_cell);
        region_close(&recorder->history_of_mapping);
    }
    *recorder = (struct recorder){.heap = heap,
                                  .sums = REGION(TAGS_MAX * sizeof(int64_t)),
                                  .history_of_cell = REGION(CELLS_MAX * sizeof(uint16_t)),
                                  .history_of_mapping = REGION(MAPPINGS_MAX * sizeof(uint16_t))};
}

/* Marks a slot as being rewritten. The fence keeps a reader from seeing new figures with the old
 * time. */
static void retract(_Atomic int64_t *time_us) {
    STORE_RELAXED(*time_us, 0);
    atomic_signal_fence(memory_order_seq_cst);
}

static bool begin_point(struct recorder *recorder) {
    struct ledger *ledger = &recorder->heap->ledger;
    if (!ledger_reach(ledger, SECTION_TIMELINE, 1) ||
        !ledger_reach(ledger, SECTION_POINT_WORK, POINTS_MAX) ||
        !region_reach(&recorder->sums, recorder->sums.capacity))
        return false;
    if (!view_count(&ledger->view, SECTION_TIMELINE)) {
        ledger_commit(ledger, SECTION_POINT_WORK, POINTS_MAX);
        ledger_commit(ledger, SECTION_TIMELINE, 1);
    }
    recorder->allocs = 0;
    memset(recorder->sums.start, 0, view_count(&ledger->view, SECTION_TAGS) * sizeof(int64_t));
    recorder->history_slot = slots_take(&recorder->histories, HISTORY_POINTS);
    retract(&ledger->view.timeline->history_us[recorder->history_slot]);
    recorder->next_cell = 1;
    return true;
}

/* Its index plus one; or 0. What the cell held earlier was under the bar, and is taken to have been
 * at it, so that growth is never overstated. */
static uint16_t start_history(struct recorder *recorder, uint32_t cell, int64_t live_bytes) {
    struct ledger *ledger = &recorder->heap->ledger;
    uint32_t count = view_count(&ledger->view, SECTION_HISTORIES);
    int64_t bar = (int64_t)HISTORY_FROM_BYTES << count / HISTORIES_PER_DOUBLING;
    if (live_bytes < bar || ledger_next(ledger, SECTION_HISTORIES, 1) < 0) return 0;
    struct history_record *history = &ledger->view.histories[count];
    history->cell = cell;
    for (unsigned slot = 0; slot < HISTORY_POINTS; slot++)
        history->live_bytes[slot] = cell < recorder->cells_seen[slot] ? (float)bar : 0;
    ledger_commit(ledger, SECTION_HISTORIES, 1);
    return (uint16_t)(count + 1);
}

static void add_to_history(struct recorder *recorder, uint16_t *history, uint32_t cell,
                           int64_t live_bytes) {
    if (!*history && live_bytes >= HISTORY_FROM_BYTES)
        *history = start_history(recorder, cell, live_bytes);
    if (*history)
        recorder->heap->ledger.view.histories[*history - 1].live_bytes[recorder->history_slot] =
            (float)live_bytes;
}

static void read_mappings(struct recorder *recorder) {
    const struct ledger_view *view = &recorder->heap->ledger.view;
    uint32_t count = view_count(view, SECTION_MAPPINGS);
    if (!count || !region_reach(&recorder->history_of_mapping, count * sizeof(uint16_t))) return;
    for (uint32_t id = 1; id < count; id++)
        if (view->mappings[id].cell)
            add_to_history(recorder, (uint16_t *)recorder->history_of_mapping.start + id,
                           HISTORY_OF_MAPPING | id, LOAD_RELAXED(view->mappings[id].live_bytes));
}

static void read_cell(struct recorder *recorder, uint32_t id) {
    const struct ledger_view *view = &recorder->heap->ledger.view;
    const struct cell_record *cell = &view->cells[id];
    if (!LOAD_ACQUIRE(cell->thread)) return;
    recorder->allocs += amount_load(&cell->allocated)[BLOCKS];
    int64_t live_bytes = amount_load(&cell->live)[BYTES];
    uint32_t remote = LOAD_ACQUIRE(heap_cell_links(recorder->heap, id)->remote);
    if (remote) live_bytes -= view_remote_freed(&view->remotes[remote])[BYTES];
    if (live_bytes > 0)
        ((int64_t *)recorder->sums.start)[view_cell_tag(view, cell)] += live_bytes;
    else
        live_bytes = 0;
    add_to_history(recorder, (uint16_t *)recorder->history_of_cell.start + id, id, live_bytes);
}

static bool record_point(struct recorder *recorder, int64_t time_us, struct point_rss rss) {
    struct ledger *ledger = &recorder->heap->ledger;
    struct ledger_view *view = &ledger->view;
    uint32_t tags = view_count(view, SECTION_TAGS);
    if (!ledger_reach(ledger, SECTION_SERIES, tags)) return false;
    ledger_commit(ledger, SECTION_SERIES, tags - view_count(view, SECTION_SERIES));

    uint16_t slot = slots_take(&recorder->points, POINTS_MAX);
    struct point_record *point = &view->timeline->points[slot];
    const int64_t *sums = (const int64_t *)recorder->sums.start;
    retract(&point->time_us);
    recorder->live_bytes = 0;
    for (uint32_t tag = 0; tag < tags; tag++) {
        view->series[tag].live_bytes[slot] = sums[tag];
        recorder->live_bytes += sums[tag];
    }
    point->live_bytes = recorder->live_bytes;
    point->mapped_bytes =
        view_count(view, SECTION_MAPPINGS) ? LOAD_RELAXED(view->mappings->live_bytes) : 0;
    point->rss_bytes = rss.bytes;
    view->point_work[slot] = (struct point_work_record){
        .allocs = recorder->allocs,
        .records =
            view_count(view, SECTION_TIMING) ? (int64_t)LOAD_RELAXED(view->timing->next_seq) : 0,
        .own_bytes = rss.own_bytes,
        .files_bytes = rss.files_bytes};
    STORE_RELEASE(point->time_us, time_us);
    slots_append(&recorder->points, (struct slot){time_us, recorder->allocs, slot});
    return true;
}

bool recorder_step(struct recorder *recorder, int64_t time_us, struct point_rss rss) {
    const struct ledger_view *view = &recorder->heap->ledger.view;
    uint32_t cells = view_count(view, SECTION_CELLS);
    if (!region_reach(&recorder->history_of_cell, cells * sizeof(uint16_t)) ||
        (!recorder->next_cell && !begin_point(recorder)))
        return false;
    uint32_t end = recorder->next_cell + RECORDER_SLICE_CELLS;
    while (recorder->next_cell < end && recorder->next_cell < cells)
        read_cell(recorder, recorder->next_cell++);
    if (recorder->next_cell < cells) return false;

    read_mappings(recorder);
    recorder->next_cell = 0;
    recorder->cells_seen[recorder->history_slot] = cells;
    STORE_RELEASE(view->timeline->history_us[recorder->history_slot], time_us);
    slots_append(&recorder->histories,
                 (struct slot){time_us, recorder->allocs, recorder->history_slot});
    return record_point(recorder, time_us, rss);
}

void recorder_keep_survey(struct recorder *recorder, int64_t time_us,
                          const struct resident *resident) {
    struct survey_record *survey =
        &recorder->heap->ledger.view.timeline->surveys[recorder->surveys++ % 2];
    retract(&survey->time_us);
    survey->live_bytes = recorder->live_bytes;
    survey->resident = *resident;
    STORE_RELEASE(survey->time_us, time_us);
}

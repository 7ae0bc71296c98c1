#include "tagger/trace/census.h"

#include <string.h>

enum { REREADS = 8 };

void census_open(struct census *census) {
    *census = (struct census){
        .sums = REGION((TAGS_MAX + THREADS_MAX) * sizeof(struct figures)),
        .remote_of_cell = REGION(CELLS_MAX * sizeof(uint32_t)),
    };
}

void census_close(struct census *census) {
    region_close(&census->sums);
    region_close(&census->remote_of_cell);
}

void census_begin(struct census *census, const struct ledger_view *view) {
    census->cell_count = view_count(view, SECTION_CELLS);
    census->thread_count = view_count(view, SECTION_THREADS);
    census->tag_count = view_count(view, SECTION_TAGS);
    if (census->tag_count <= TAG_UNKNOWN) census->tag_count = census->cell_count = 0;
}

static int64_t wrapping_sum(int64_t left, int64_t right) {
    return (int64_t)((uint64_t)left + (uint64_t)right);
}

static void add(struct figures *sum, const struct figures *figures) {
    sum->allocated = amount_sum(sum->allocated, figures->allocated);
    sum->live = amount_sum(sum->live, figures->live);
    sum->at_peak_bytes = wrapping_sum(sum->at_peak_bytes, figures->at_peak_bytes);
    sum->temporary = wrapping_sum(sum->temporary, figures->temporary);
}

/* Indexes the remote records from `*next` on. Called again whenever more have come. */
static void index_remotes(struct census *census, const struct ledger_view *view, uint32_t *next) {
    uint32_t *remote_of_cell = (uint32_t *)census->remote_of_cell.start;
    for (uint32_t count = view_count(view, SECTION_REMOTES); *next < count; ++*next) {
        uint32_t cell = LOAD_ACQUIRE(view->remotes[*next].cell);
        if (cell < census->cell_count) remote_of_cell[cell] = *next;
    }
}

static struct figures read_cell(const struct cell_record *cell, const struct remote_record *remote,
                                uint32_t peak_number) {
    struct figures figures = {.temporary = LOAD_RELAXED(cell->temporary)};
    amount freed = {0};
    /* If this reader is held up between the two, the cell would seem to hold what came and went. */
    for (unsigned reread = 0; reread < REREADS; reread++) {
        if (remote) freed = view_remote_freed(remote);
        figures.live = amount_load(&cell->live);
        if (!remote || view_remote_freed(remote)[BLOCKS] == freed[BLOCKS]) break;
    }
    figures.allocated = amount_load(&cell->allocated);

    amount at_peak = figures.live;
    amount freed_at_peak = freed;
    if (LOAD_ACQUIRE(cell->peak_number) == peak_number)
        at_peak[BYTES] = LOAD_RELAXED(cell->at_peak_bytes);
    if (remote && LOAD_ACQUIRE(remote->peak_number) == peak_number)
        freed_at_peak[BYTES] = LOAD_RELAXED(remote->at_peak_bytes);
    int64_t held = amount_less(at_peak, freed_at_peak)[BYTES];
    figures.at_peak_bytes = held > 0 ? held : 0;
    figures.live = amount_less(figures.live, freed);
    return figures;
}

static void settle_peak(struct census *census) {
    census->peak_is_now = census->total.live[BYTES] > census->total.at_peak_bytes;
    if (!census->peak_is_now) return;
    census->total.at_peak_bytes = census->total.live[BYTES];
    for (uint32_t i = 0; i < census->tag_count + census->thread_count; i++)
        census->tags[i].at_peak_bytes = census->tags[i].live[BYTES];
}

bool census_take(struct census *census, const struct ledger_view *view, cell_visitor *visit,
                 void *context) {
    size_t sum_bytes = (census->tag_count + census->thread_count) * sizeof(struct figures);
    if (!region_reach(&census->sums, sum_bytes + 1) ||
        !region_reach(&census->remote_of_cell, (census->cell_count + 1) * sizeof(uint32_t)))
        return false;
    census->tags = memset(census->sums.start, 0, sum_bytes);
    census->threads = census->tags + census->tag_count;
    census->total = (struct figures){0};

    const uint32_t *remote_of_cell = (const uint32_t *)census->remote_of_cell.start;
    uint32_t next_remote = 1;
    for (uint32_t id = 1; id < census->cell_count; id++) {
        const struct cell_record *cell = &view->cells[id];
        uint16_t thread = LOAD_ACQUIRE(cell->thread);
        if (!thread || thread >= census->thread_count) continue;
        index_remotes(census, view, &next_remote);
        struct figures figures =
            read_cell(cell, remote_of_cell[id] ? &view->remotes[remote_of_cell[id]] : NULL,
                      LOAD_RELAXED(view->header->peak_number));
        if (!figures.allocated[BLOCKS]) continue;
        uint16_t tag = view_cell_tag(view, cell);
        if (tag >= census->tag_count) tag = TAG_UNKNOWN;
        add(&census->total, &figures);
        add(&census->tags[tag], &figures);
        add(&census->threads[thread], &figures);
        if (visit) visit(context, id, tag, &figures);
    }
    settle_peak(census);
    return true;
}

#include "tagger/trace/teardown.h"

#include "tagger/ledger/slots.h"
#include "tagger/time/names.h"

/* NULL unless the name's figures were kept, and still stand. */
static const struct teardown_record *kept_for(const struct ledger_view *view, uint16_t name) {
    if (name >= view_count(view, SECTION_TEARDOWN)) return NULL;
    const struct teardown_record *kept = &view->teardown[name];
    return LOAD_ACQUIRE(kept->last_seq) >= LOAD_RELAXED(view->timing->next_seq) ? kept : NULL;
}

/* Its requests' nets hide what they kept in place of others' blocks. The heap's peak shows that,
 * less what the requests that were open then may have had in use. */
static uint64_t most_held(const struct timing_job *job, const struct group *name,
                          const struct held *held) {
    uint64_t open = smaller(view_count(job->view, SECTION_OPEN_REQUESTS), name->count);
    uint64_t in_use = name->count ? name->alloc_bytes / name->count * open : 0;
    return larger(name->bytes, elapsed(in_use, held->at_peak_bytes));
}

/* A name can have lost no more than the heap has since the last request. A fall of one batch may be
 * just that which was unpublished. */
static struct name_holding holding_now(const struct timing_job *job, const struct group *name) {
    const struct timing_writer *writer = job->writer;
    const struct held *held = held_at(writer, writer->node_count + name->key.entry);
    uint64_t served = (uint64_t)at_least(LOAD_RELAXED(job->view->timing->served_bytes), 0);
    uint64_t fall = job->ended ? elapsed(writer->live_bytes, served) : 0;
    uint64_t lost = smaller(fall, elapsed(held->bytes, most_held(job, name, held)));
    return (struct name_holding){(int64_t)held->bytes, fall > BALANCE_BATCH ? clamped(lost) : 0};
}

struct name_holding teardown_holding(const struct timing_job *job, const struct group *name) {
    struct name_holding now = holding_now(job, name);
    const struct teardown_record *kept = kept_for(job->view, name->key.entry);
    if (!kept) return now;
    return (struct name_holding){at_least(LOAD_RELAXED(kept->live_bytes), now.live_bytes),
                                 LOAD_RELAXED(kept->teardown_bytes)};
}

int64_t teardown_outside_bytes(const struct timing_job *job) {
    const struct teardown_record *kept = kept_for(job->view, 0);
    return at_least((int64_t)job->writer->outside_bytes, kept ? LOAD_RELAXED(kept->live_bytes) : 0);
}

static void hold(void *context, uint32_t id, uint16_t tag __attribute__((unused)),
                 const struct figures *figures) {
    struct writer *writer = context;
    timing_writer_hold(&writer->timing, writer->view->cells[id].scope, figures);
}

/* The requests that are open will end with the teardown. */
static void keep(const struct ledger_view *view, uint16_t name, struct name_holding holding,
                 uint32_t open) {
    struct teardown_record *kept = &view->teardown[name];
    STORE_RELAXED(kept->live_bytes, holding.live_bytes);
    STORE_RELAXED(kept->teardown_bytes, holding.teardown_bytes);
    STORE_RELEASE(kept->last_seq, LOAD_RELAXED(view->timing->next_seq) + open);
}

void teardown_keep_names(struct writer *writer, struct ledger *ledger) {
    const struct ledger_view *view = writer->view;
    struct timing_writer *timing = &writer->timing;
    if (!view_timing(view)) return;
    census_begin(&writer->census, view);
    timing_writer_begin(timing, view);
    if (!timing->entry_count || !census_take(&writer->census, view, hold, writer) ||
        !groups_collect(&timing->groups, view, timing_by_name) ||
        !ledger_reach(ledger, SECTION_TEARDOWN, timing->entry_count))
        return;
    timing_sum_held_by_entry(timing, view);
    const struct timing_job job = {.writer = timing, .view = view, .ended = true};
    uint32_t open = view_open_requests(view);
    keep(view, 0, (struct name_holding){.live_bytes = (int64_t)timing->outside_bytes}, open);
    for (uint32_t i = 0; i < timing->groups.count; i++) {
        const struct group *name = &timing->groups.rows[i];
        if (name->key.entry < timing->entry_count)
            keep(view, name->key.entry, holding_now(&job, name), open);
    }
    ledger_commit(ledger, SECTION_TEARDOWN,
                  elapsed(view_count(view, SECTION_TEARDOWN), timing->entry_count));
}

#include "tagger/trace/teardown.h"

#include "tagger/ledger/slots.h"
#include "tagger/trace/timing_rows.h"

/* A smaller fall may be that of the threads' unpublished balances. */
enum { NOTABLE_BYTES = 4 * BALANCE_BATCH };

static bool is_kept(const struct ledger_view *view, uint16_t name) {
    return name < view_count(view, SECTION_TEARDOWN) &&
           LOAD_ACQUIRE(view->teardown[name].next_seq) == LOAD_RELAXED(view->timing->next_seq);
}

static void hold(void *context, uint32_t id, uint16_t tag __attribute__((unused)),
                 const struct figures *figures) {
    struct writer *writer = context;
    timing_writer_hold(&writer->timing, writer->view->cells[id].scope, figures);
}

static bool count_names(struct writer *writer) {
    if (!view_timing(writer->view)) return false;
    census_begin(&writer->census, writer->view);
    timing_writer_begin(&writer->timing, writer->view);
    if (!census_take(&writer->census, writer->view, hold, writer)) return false;
    timing_sum_held_by_entry(&writer->timing, writer->view);
    return true;
}

void teardown_keep_names(struct writer *writer, const struct time_accounts *accounts) {
    teardown_look_back(writer, accounts);
    struct ledger *ledger = &accounts->heap->ledger;
    const struct timing_writer *timing = &writer->timing;
    const struct ledger_view *view = writer->view;
    if (!count_names(writer) || !ledger_reach(ledger, SECTION_TEARDOWN, timing->entry_count))
        return;
    for (uint32_t name = 0; name < timing->entry_count; name++) {
        uint64_t bytes =
            name ? held_at(timing, timing->node_count + name)->bytes : timing->outside_bytes;
        STORE_RELAXED(view->teardown[name].live_bytes, (int64_t)bytes);
        STORE_RELEASE(view->teardown[name].next_seq, LOAD_RELAXED(view->timing->next_seq));
    }
    ledger_commit(ledger, SECTION_TEARDOWN,
                  elapsed(view_count(view, SECTION_TEARDOWN), timing->entry_count));
}

int64_t teardown_held(const struct ledger_view *view, uint16_t name, uint64_t now_bytes) {
    int64_t kept = is_kept(view, name) ? LOAD_RELAXED(view->teardown[name].live_bytes) : INT64_MIN;
    return kept > (int64_t)now_bytes ? kept : (int64_t)now_bytes;
}

/* A name has lost more since the peak than the requests that were open then could have had in use,
 * and the heap's fall since the last request would explain much of that. */
void teardown_look_back(struct writer *writer, const struct time_accounts *accounts) {
    struct timing_writer *timing = &writer->timing;
    int64_t fall = LOAD_RELAXED(accounts->served_bytes) - LOAD_RELAXED(accounts->heap->published);
    if (fall < NOTABLE_BYTES || is_kept(writer->view, 0) || !count_names(writer) ||
        !groups_collect(&timing->groups, writer->view, timing_by_name))
        return;
    uint64_t most_open = LOAD_RELAXED(accounts->request_count);
    for (uint32_t i = 0; i < timing->groups.count; i++) {
        const struct group *name = &timing->groups.rows[i];
        if (name->key.entry >= timing->entry_count || !name->count) continue;
        const struct held *held = held_at(timing, timing->node_count + name->key.entry);
        uint64_t in_use = name->alloc_bytes / name->count * smaller(most_open, name->count - 1);
        uint64_t lost = elapsed(saturating_sum(held->bytes, in_use), held->at_peak_bytes);
        if (lost < NOTABLE_BYTES || lost / 2 > (uint64_t)fall) continue;
        ledger_limit(&accounts->heap->ledger, LIMIT_TORN_DOWN,
                     view_entry(writer->view, name->key.entry)->name,
                     "its requests held more at the heap's peak, and the process freed memory as "
                     "it ended; a snapshot from before then shows what they hold");
    }
}

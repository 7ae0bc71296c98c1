#include "report/answers/footprint.h"

/* Any program gains a megabyte or two as it first runs its code. */
enum { LEADING_BYTES_MIN = 4 << 20 };

static void add_side(struct footprint_change *change, struct moment *moment, int sign,
                     struct query query, bool with_inherited) {
    if (!moment || moment->emptied) return;
    rss_sum_add(sign > 0 ? &change->to : &change->from, moment);
    for (size_t i = 0; i < 2 && moment->snapshot->mapped.count; i++) {
        enum grouping by = i ? BY_SITE : BY_TAG;
        query.keys = KEY(by);
        struct grouper grouper = grouper_open(&query, moment);
        array_each (cell, &moment->snapshot->mapped) {
            if (!cell->thread && !with_inherited) continue;
            grouper_add(&grouper, &change->mappings[by], cell, sign);
            if (by == BY_TAG)
                change->mapped_bytes =
                    wrapping_add(change->mapped_bytes, cell->counts.live_bytes, sign);
        }
        grouper_close(&grouper);
    }
}

/* What a new or ended child inherited is its parent's, and did not change. */
void footprint_change_add(struct footprint_change *change, struct moment *from, struct moment *to) {
    bool both = from && to && !from->emptied && !to->emptied;
    struct query query = {.of_mappings = true, .by_function = true};
    add_side(change, from, -1, query, both);
    add_side(change, to, 1, query, both);
    change->processes++;
}

void footprint_change_free(struct footprint_change *change) {
    for (size_t i = 0; i < GROUPING_COUNT; i++) table_free(&change->mappings[i]);
}

struct rss_change footprint_rss(const struct footprint_change *change) {
    const struct rss_sum *before = &change->from, *after = &change->to;
    bool once = change->processes > 1 && !before->lacks_pss && !after->lacks_pss;
    const struct rss_account *from = once ? &before->proportional : &before->whole;
    const struct rss_account *to = once ? &after->proportional : &after->whole;
    struct rss_change rss = {.known = !before->unknown && !after->unknown && !from->earlier &&
                                      !to->earlier,
                             .has_parts = !before->unmeasured && !after->unmeasured,
                             .shared_repeated = change->processes > 1 && !once,
                             .attached = from->attached || to->attached,
                             .from_bytes = from->rss_bytes,
                             .to_bytes = to->rss_bytes};
    for (enum rss_part part = 0; rss.has_parts && part < RSS_PART_COUNT; part++)
        rss.parts[part] = to->parts[part] - from->parts[part];
    if (rss.has_parts) return rss;
    rss.parts[RSS_OWN] = after->own_bytes - before->own_bytes;
    if (!before->lacks_heap && !after->lacks_heap)
        rss.parts[RSS_HEAP] = to->parts[RSS_HEAP] - from->parts[RSS_HEAP];
    rss.parts[RSS_UNEXPLAINED] =
        rss.to_bytes - rss.from_bytes - rss.parts[RSS_OWN] - rss.parts[RSS_HEAP];
    return rss;
}

enum footprint_lead footprint_lead(const struct footprint_change *change, int64_t heap_change) {
    struct rss_change rss = footprint_rss(change);
    int64_t heap = sane_figure(heap_change);
    /* Each new worker would add again all the pages that it shares. */
    bool inflated =
        rss.shared_repeated && change->to.whole.processes > change->from.whole.processes;
    int64_t resident =
        rss.known && !inflated ? rss.to_bytes - rss.from_bytes - rss.parts[RSS_OWN] : 0;
    bool mapped = change->mapped_bytes >= LEADING_BYTES_MIN && change->mapped_bytes > heap;
    /* The allocator's overhead can be as large as the heap, and is no news. */
    if (resident >= LEADING_BYTES_MIN &&
        (resident > 2 * heap || (mapped && resident > heap && rss.parts[RSS_MAPPINGS] > heap)))
        return LEAD_RSS;
    /* Address space that is only reserved doesn't come before a heap that grew. */
    return mapped && (!rss.known || heap < LEADING_BYTES_MIN) ? LEAD_MAPPINGS : LEAD_HEAP;
}

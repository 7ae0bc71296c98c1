#include "tagger/trace/details.h"

#include "tagger/time/arithmetic.h"
#include "tagger/time/entries.h"
#include "tagger/time/split.h"

const char *const period_names[PERIODS] = {
    [PERIOD_STARTUP] = "startup", [PERIOD_WARMUP] = "warmup"};

static int64_t microseconds(uint64_t ns) {
    return clamped(saturating_sum(ns, 500) / 1000);
}

static void write_node(struct lines *lines, const struct ledger_view *view, const char *key,
                       uint32_t cell) {
    if (cell && cell < view_count(view, SECTION_CELLS) && view->cells[cell].node)
        put_number(lines, key, view->cells[cell].node);
}

/* The running sum is rounded, and not each part, so that the parts add up to the whole. Gives the
 * cause's. */
static int64_t write_split(struct lines *lines, const struct split *split) {
    uint64_t sum_ns = 0;
    int64_t cause_us = 0;
    put_begin_array(lines, "split");
    for (unsigned part = 0; part < PARTS; part++) {
        int64_t before_us = microseconds(sum_ns);
        sum_ns = saturating_sum(sum_ns, split->parts_ns[part]);
        int64_t us = microseconds(sum_ns) - before_us;
        if (part == split->cause) cause_us = us;
        if (!us) continue;
        put_begin_object(lines, NULL);
        PUT_STRING(lines, "kind", part_name(part));
        put_number(lines, "wall_us", us);
        put_end_object(lines);
    }
    put_end_array(lines);
    return cause_us;
}

static void write_cause(struct lines *lines, const struct ledger_view *view,
                        const struct split *split, int64_t us) {
    const struct record_place *place = &split->place;
    bool by_peer = split->cause == CLASS_PEER && place->peer;
    put_begin_object(lines, "cause");
    PUT_STRING(lines, "kind", part_name(split->cause));
    put_number(lines, "wall_us", us);
    if (split->waited_in)
        PUT_STRING(lines, "name", split->waited_in);
    else if (by_peer || place->entry)
        PUT_FIELD(lines, "name", view_entry(view, by_peer ? place->peer : place->entry)->name);
    if (place->peer) PUT_FIELD(lines, "peer", view_entry(view, place->peer)->name);
    write_node(lines, view, "node", place->cell);
    put_end_object(lines);
}

static void write_sites(struct lines *lines, const struct ledger_view *view,
                        const struct record_detail *detail) {
    if (!detail->site_count) return;
    put_begin_array(lines, "sites");
    for (unsigned i = 0; i < detail->site_count; i++) {
        put_begin_object(lines, NULL);
        write_node(lines, view, "node", detail->sites[i].cell);
        put_number(lines, "allocs", detail->sites[i].allocs);
        put_number(lines, "alloc_bytes", clamped(detail->sites[i].bytes));
        put_end_object(lines);
    }
    put_end_array(lines);
}

void details_write_keys(struct lines *lines, const struct ledger_view *view,
                        const struct timed_record *record, const struct record_detail *detail) {
    if (detail->period && detail->period < PERIODS)
        put_boolean(lines, period_names[detail->period], true);
    if (detail->is_turn)
        put_number(lines, "work_us", microseconds(elapsed(detail->idle_ns, record->wall_ns)));
    if (detail->net_after_bytes) put_number(lines, "net_after_bytes", detail->net_after_bytes);
    struct split split = split_of(record, detail);
    write_cause(lines, view, &split, write_split(lines, &split));
    if (split.cause != PART_CPU)
        write_node(lines, view, "cpu_node", heaviest_place(detail, PART_CPU).cell);
    write_sites(lines, view, detail);
}

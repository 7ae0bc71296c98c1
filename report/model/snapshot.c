#include "report/model/snapshot.h"

#include <string.h>

#include "report/model/keys.h"
#include "tagger/ledger/view.h"

enum { MAPPED_KIND = CELL_NAMING_COLUMNS, MAPPED_CALLS, MAPPED_BYTES, MAPPED_LIVE, MAPPED_AT_PEAK };

static struct counts counts_at(const json_t *row, bool total) {
    struct counts counts = {0};
    for (enum counter id = 0; id < COUNTER_COUNT; id++)
        counts.of[id] = integer_at(row, total ? counter_key_of_total(id) : counters[id].key);
    return counts;
}

static struct tallies tallies_at(const json_t *object, const char *key) {
    struct tallies tallies = {0};
    json_each (row, json_object_get(object, key))
        *array_add(&tallies) = (struct tally){
            .name = name_at(row, "name"),
            .counts = counts_at(row, false),
            .id = has_amount(row, "id") ? integer_at(row, "id") : (int64_t)row_at,
            .tid = integer_at(row, "tid"),
            .count = has_amount(row, "count") ? integer_at(row, "count") : 1,
            .finished = flag_at(row, "finished"),
        };
    return tallies;
}

struct cell cell_named_by(const json_t *row) {
    return (struct cell){.node = (uint32_t)figure_in(row, 0),
                         .thread = (uint32_t)figure_in(row, 1),
                         .tag = (uint32_t)figure_in(row, 2),
                         .pushed_tag = (uint32_t)figure_in(row, 3),
                         .scope_tag = (uint32_t)figure_in(row, 4)};
}

static void read_mapped(struct snapshot *snapshot, const json_t *mapped) {
    snapshot->mapped_peak_bytes = figure_at(mapped, "peak_bytes");
    json_each (row, json_object_get(mapped, "rows")) {
        struct cell cell = cell_named_by(row);
        cell.mapping_kind = (uint32_t)figure_in(row, MAPPED_KIND);
        cell.counts = (struct counts){.allocs = figure_in(row, MAPPED_CALLS),
                                      .alloc_bytes = figure_in(row, MAPPED_BYTES),
                                      .live_bytes = figure_in(row, MAPPED_LIVE),
                                      .at_peak_bytes = figure_in(row, MAPPED_AT_PEAK)};
        *array_add(&snapshot->mapped) = cell;
        snapshot->mapped_bytes = sane_figure(snapshot->mapped_bytes + cell.counts.live_bytes);
    }
}

static struct survey survey_at(const json_t *line) {
    const json_t *found = json_object_get(line, "resident");
    bool earlier = figure_at(found, "rss_bytes") > 0;
    const json_t *when = earlier ? found : line;
    return (struct survey){.made = found != NULL,
                           .estimated = flag_at(found, "estimated"),
                           .earlier = earlier,
                           .time_us = figure_at(when, "time_us"),
                           .rss_bytes = figure_at(when, "rss_bytes"),
                           .live_bytes = figure_at(when, "live_bytes"),
                           .files_bytes = figure_at(found, "files_bytes"),
                           .shared_bytes = figure_at(found, "shared_bytes"),
                           .own_bytes = figure_at(found, "own_bytes"),
                           .stacks_bytes = figure_at(found, "stacks_bytes"),
                           .allocator_bytes = figure_at(found, "allocator_bytes"),
                           .mapped_bytes = figure_at(found, "mapped_bytes")};
}

/* A process whose ledger has no room for another limit drops it. The limits on rules and hooks take
 * no room, since they are worked out for each snapshot. */
static void read_limits(struct limits *limits, const json_t *rows) {
    uint32_t stored = 0;
    json_each (row, rows) {
        struct limit limit = limit_at(row);
        *array_add(limits) = limit;
        stored += limit.id != LIMIT_RULE_UNMATCHED && limit.id != LIMIT_HOOK_REFUSED &&
                  limit.id != LIMIT_HOOK_NEVER_FIRED && limit.id != LIMIT_TOO_MANY_LIMITS;
    }
    if (stored >= section_shapes[SECTION_LIMITS].capacity)
        limits_add(limits, LIMIT_TOO_MANY_LIMITS,
                   "the process had room to record only %u limits, and may have met more", stored);
}

bool snapshot_read(struct snapshot *snapshot, const json_t *line) {
    static const char *const passed_on[] = {"rss_bytes", "own_bytes", "allocator",
                                            "sizes",     "inherited", "hooks"};
    if (!has_amount(line, "seq") || !json_is_integer(json_object_get(line, "live_bytes")))
        return false;
    const json_t *inherited = json_object_get(line, "inherited");
    *snapshot = (struct snapshot){
        .seq = integer_at(line, "seq"),
        .base = has_amount(line, "base") ? integer_at(line, "base") : -1,
        .reason = name_at(line, "reason"),
        .label = json_object_get(line, "label") ? name_at(line, "label") : NULL,
        .has_time = has_amount(line, "time_us"),
        .time_us = figure_at(line, "time_us"),
        .heap = counts_at(line, true),
        .peak_is_now = flag_at(line, "peak_is_now"),
        .peak_error_bytes = amount_at(line, "peak_error_bytes"),
        .tags = tallies_at(line, "tags"),
        .threads = tallies_at(line, "threads"),
        .inherited = {inherited != NULL, figure_at(inherited, "bytes"),
                      figure_at(inherited, "live_bytes"), tallies_at(inherited, "tags")},
        .rss_bytes = figure_at(line, "rss_bytes"),
        .own_bytes = figure_at(line, "own_bytes"),
        .pss_bytes = figure_at(line, "pss_bytes"),
        .files_shared_bytes = figure_at(line, "files_shared_bytes"),
        .allocator_held_bytes = figure_at(json_object_get(line, "allocator"), "held_bytes"),
        .survey = survey_at(line),
        .verbatim = json_object(),
    };
    json_each (row, json_object_get(line, "sizes"))
        *array_add(&snapshot->sizes) =
            (struct size_class){figure_at(row, "up_to_bytes"), figure_at(row, "allocs")};
    json_each (count, json_object_get(line, "defined"))
        *array_add(&snapshot->defined) = json_integer_value(count);
    read_mapped(snapshot, json_object_get(line, "mapped"));
    read_limits(&snapshot->limits, json_object_get(line, "limits"));
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        json_object_set(snapshot->verbatim, passed_on[i], json_object_get(line, passed_on[i]));
    return true;
}

bool snapshot_is(const struct snapshot *snapshot, const char *reason) {
    return strcmp(snapshot->reason, reason) == 0;
}

bool snapshot_is_closing(const struct snapshot *snapshot) {
    return snapshot_is(snapshot, "exit") || snapshot_is(snapshot, "exec") ||
           snapshot_is(snapshot, "detach");
}

bool snapshot_is_unasked(const struct snapshot *snapshot) {
    return snapshot_is(snapshot, "timer") || snapshot_is(snapshot, "rss");
}

void snapshot_free(struct snapshot *snapshot) {
    free(snapshot->defined.rows);
    free(snapshot->tags.rows);
    free(snapshot->threads.rows);
    free(snapshot->cells.rows);
    free(snapshot->sizes.rows);
    free(snapshot->inherited.tags.rows);
    free(snapshot->mapped.rows);
    free(snapshot->limits.rows);
    json_decref(snapshot->verbatim);
}

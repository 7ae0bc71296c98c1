/* The `timing` line's summaries of frames and requests. */
#include "tagger/time/names.h"
#include "tagger/trace/details.h"
#include "tagger/trace/records.h"
#include "tagger/trace/teardown.h"
#include "tagger/trace/timing_rows.h"

static bool by_phase(const struct ledger_view *view __attribute__((unused)), union time_key *key) {
    *key = (union time_key){
        .enclosing = key->enclosing, .entry = key->entry, .in_hostcall = key->in_hostcall};
    return key->enclosing >= ENCLOSING_FRAME && key->in_hostcall < PERIODS;
}

bool timing_by_name(const struct ledger_view *view __attribute__((unused)), union time_key *key) {
    *key = (union time_key){.enclosing = key->enclosing, .entry = key->entry};
    return key->enclosing == ENCLOSING_NAME && key->entry;
}

static bool all_names(const struct ledger_view *view __attribute__((unused)), union time_key *key) {
    *key = (union time_key){.enclosing = key->enclosing};
    return key->enclosing == ENCLOSING_NAME;
}

static bool by_recording_thread(const struct ledger_view *view __attribute__((unused)),
                                union time_key *key) {
    *key = (union time_key){.thread = key->thread, .enclosing = key->enclosing};
    return key->enclosing >= ENCLOSING_FRAME;
}

static void write_spread(const struct timing_job *job, const struct group *group) {
    struct percentiles at = timing_write_histogram(job, group);
    put_number(job->lines, "count", clamped(group->count));
    json_microseconds(job->lines, "total_us", group->total);
    json_microseconds(job->lines, "p50_us", at.p50);
    json_microseconds(job->lines, "p99_us", at.p99);
    json_microseconds(job->lines, "worst_us", group->worst);
}

static void write_name(const struct timing_job *job, const struct group *group) {
    uint16_t name = group->key.entry;
    PUT_FIELD(job->lines, "name", view_entry(job->view, name)->name);
    write_spread(job, group);
    json_microseconds(job->lines, "running_us", group->self);
    put_number(job->lines, "allocs", clamped(group->allocs));
    put_number(job->lines, "alloc_bytes", clamped(group->alloc_bytes));
    if (name >= job->writer->entry_count) return;
    struct name_holding holding = teardown_holding(job, group);
    put_number(job->lines, "live_bytes", holding.live_bytes);
    if (holding.teardown_bytes > 0)
        put_number(job->lines, "teardown_bytes", holding.teardown_bytes);
}

static void write_oldest_open(const struct timing_job *job) {
    struct begun_request oldest[OLDEST_LISTED];
    unsigned count = view_oldest_requests(job->view, oldest);
    put_begin_array(job->lines, "oldest_open");
    for (unsigned i = 0; i < count; i++) {
        uint64_t start_us = elapsed((uint64_t)job->view->header->identity.start_monotonic_us,
                                    oldest[i].start_ns / 1000);
        put_begin_object(job->lines, NULL);
        PUT_FIELD(job->lines, "name", view_entry(job->view, oldest[i].name)->name);
        put_number(job->lines, "pid", job->view->header->pid);
        put_number(job->lines, "start_us", clamped(start_us));
        if (job->time_us > 0)
            put_number(job->lines, "age_us", clamped(elapsed(start_us, (uint64_t)job->time_us)));
        put_end_object(job->lines);
    }
    put_end_array(job->lines);
}

static void write_request_keys(const struct timing_job *job) {
    uint32_t open = view_open_requests(job->view);
    if (open) {
        put_number(job->lines, "open", open);
        write_oldest_open(job);
    }
    const struct groups *all = timing_collect(job, all_names);
    if (!all->count) return;
    put_begin_object(job->lines, "elapsed");
    write_spread(job, all->rows);
    json_microseconds(job->lines, "running_us", all->rows->self);
    put_end_object(job->lines);
    timing_write_rows(job, "names", timing_by_name, write_name);
    int64_t outside_bytes = teardown_outside_bytes(job);
    if (outside_bytes > 0) put_number(job->lines, "outside_bytes", outside_bytes);
}

static void write_allocations(struct lines *lines, const struct group *group) {
    put_number(lines, "allocs", clamped(group->allocs));
    put_number(lines, "alloc_bytes", clamped(group->alloc_bytes));
}

static void write_period(struct lines *lines, enum record_period period, struct group group) {
    if (!group.count) return;
    put_begin_object(lines, period_names[period]);
    put_number(lines, "count", clamped(group.count));
    json_microseconds(lines, "total_us", group.total);
    write_allocations(lines, &group);
    put_end_object(lines);
}

/* A zeroed one if there is none. */
static struct group group_of(const struct groups *groups, union time_key key,
                             enum record_period period) {
    key.in_hostcall = (uint8_t)period;
    for (uint32_t i = 0; i < groups->count; i++)
        if (groups->rows[i].key.word == key.word) return groups->rows[i];
    return (struct group){0};
}

/* Start-up is in the count and the totals, but in no percentile unless it is all that there is. */
static struct group with_startup(const struct groups *groups, union time_key key) {
    struct group sum = group_of(groups, key, PERIOD_STEADY);
    struct group startup = group_of(groups, key, PERIOD_STARTUP);
    if (!sum.count) return startup;
    sum.count = saturating_sum(sum.count, startup.count);
    sum.total = saturating_sum(sum.total, startup.total);
    sum.allocs = saturating_sum(sum.allocs, startup.allocs);
    sum.alloc_bytes = saturating_sum(sum.alloc_bytes, startup.alloc_bytes);
    return sum;
}

static void write_phases(const struct timing_job *job, const struct groups *groups,
                         enum record_kind kind) {
    put_begin_array(job->lines, "phases");
    for (uint32_t i = 0; i < groups->count; i++) {
        union time_key key = groups->rows[i].key;
        if (key.enclosing != ENCLOSING_FRAME + kind || !key.entry) continue;
        struct group phase = with_startup(groups, key);
        if (phase.key.word != key.word) continue;
        put_begin_object(job->lines, NULL);
        PUT_FIELD(job->lines, "name", view_entry(job->view, key.entry)->name);
        write_spread(job, &phase);
        put_end_object(job->lines);
    }
    put_end_array(job->lines);
}

void timing_write_summary(const struct timing_job *job, const char *key, enum record_kind kind) {
    struct lines *lines = job->lines;
    const struct groups *groups = timing_collect(job, by_phase);
    union time_key of_whole = {.enclosing = (uint16_t)(ENCLOSING_FRAME + kind)};
    struct group whole = with_startup(groups, of_whole);
    put_begin_object(lines, key);
    write_phases(job, groups, kind);
    if (whole.key.in_hostcall == PERIOD_STEADY)
        write_period(lines, PERIOD_STARTUP, group_of(groups, of_whole, PERIOD_STARTUP));
    write_period(lines, PERIOD_WARMUP, group_of(groups, of_whole, PERIOD_WARMUP));
    write_spread(job, &whole);
    write_allocations(lines, &whole);
    put_number(lines, "dropped", clamped(LOAD_RELAXED(job->view->timing->dropped[kind])));
    if (kind == RECORD_REQUEST) write_request_keys(job);

    groups = timing_collect(job, by_recording_thread);
    put_begin_array(lines, "threads");
    for (uint32_t i = 0; i < groups->count; i++)
        if (groups->rows[i].key.enclosing == ENCLOSING_FRAME + kind)
            put_number(lines, NULL, groups->rows[i].key.thread);
    put_end_array(lines);
    put_end_object(lines);
}

#include "tagger/trace/timing.h"

#include "tagger/time/names.h"
#include "tagger/time/ring.h"
#include "tagger/trace/details.h"
#include "tagger/trace/loads.h"
#include "tagger/trace/records.h"

struct held {
    uint64_t bytes;
    uint32_t last_node; /* that added to an entry's, so that recursion adds once */
};

struct job {
    struct timing_writer *writer;
    struct lines *lines;
    const struct ledger_view *view;
};

void timing_writer_open(struct timing_writer *writer) {
    *writer =
        (struct timing_writer){.held = REGION((SCOPES_MAX + ENTRIES_MAX) * sizeof(struct held))};
    groups_open(&writer->groups);
}

void timing_writer_close(struct timing_writer *writer) {
    groups_close(&writer->groups);
    region_close(&writer->held);
}

static struct held *held_at(const struct timing_writer *writer, uint32_t index) {
    return (struct held *)writer->held.start + index;
}

void timing_writer_begin(struct timing_writer *writer, const struct ledger_view *view) {
    writer->node_count = view_count(view, SECTION_SCOPES);
    writer->entry_count = view_count(view, SECTION_ENTRIES);
    size_t size = (writer->node_count + writer->entry_count) * sizeof(struct held);
    if (size && region_reach(&writer->held, size))
        memset(writer->held.start, 0, size);
    else
        writer->node_count = writer->entry_count = 0;
}

void timing_writer_hold(struct timing_writer *writer, uint16_t node, int64_t live_bytes) {
    if (node < writer->node_count) held_at(writer, node)->bytes += (uint64_t)live_bytes;
}

static void sum_held_by_entry(const struct timing_writer *writer, const struct ledger_view *view) {
    for (uint32_t inner = 1; inner < writer->node_count; inner++) {
        uint64_t bytes = held_at(writer, inner)->bytes;
        uint32_t node = bytes ? inner : 0;
        for (unsigned depth = 0; node && node <= inner && depth <= SCOPE_DEPTH_MAX; depth++) {
            struct scope_record record = view->scopes[node];
            node = record.parent;
            if (record.entry >= writer->entry_count) continue;
            struct held *entry = held_at(writer, writer->node_count + record.entry);
            if (entry->last_node != inner) *entry = (struct held){entry->bytes + bytes, inner};
        }
    }
}

static unsigned kind_of(const struct ledger_view *view, uint16_t entry) {
    return LOAD_RELAXED(view_entry(view, entry)->kind) % ENTRY_KINDS;
}

static bool by_entry(const struct ledger_view *view, union time_key *key) {
    unsigned kind = key->enclosing < ENCLOSING_FRAME ? kind_of(view, key->entry) : ENTRY_NONE;
    *key = (union time_key){.entry = key->entry};
    return kind != ENTRY_NONE && kind != ENTRY_LABEL;
}

static bool by_scope(const struct ledger_view *view __attribute__((unused)), union time_key *key) {
    *key = (union time_key){.enclosing = key->enclosing, .entry = key->entry, .class = key->class};
    return key->class != CLASS_NONE;
}

static bool by_thread(const struct ledger_view *view, union time_key *key) {
    bool counts =
        key->class && !key->in_hostcall && key->thread < view_count(view, SECTION_THREADS);
    *key = (union time_key){.thread = key->thread, .class = key->class};
    return counts;
}

static bool by_class(const struct ledger_view *view, union time_key *key) {
    bool counts = by_thread(view, key);
    key->thread = 0;
    return counts;
}

static bool by_phase(const struct ledger_view *view __attribute__((unused)), union time_key *key) {
    *key = (union time_key){
        .enclosing = key->enclosing, .entry = key->entry, .in_hostcall = key->in_hostcall};
    return key->enclosing >= ENCLOSING_FRAME && key->in_hostcall < PERIODS;
}

static bool by_name(const struct ledger_view *view __attribute__((unused)), union time_key *key) {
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

static const struct groups *collect(const struct job *job, grouping_rule *rule) {
    job->lines->failed |= !groups_collect(&job->writer->groups, job->view, rule);
    return &job->writer->groups;
}

static void write_call_figures(const struct job *job, const struct group *group) {
    json_class(job->lines, group->class);
    put_number(job->lines, "errors", clamped(group->errors));
    put_number(job->lines, "bytes", clamped(group->bytes));
    if (job->view->timing->hostcall_cpu) put_number(job->lines, "cpu_ns", clamped(group->cpu_ns));
}

struct percentiles {
    uint64_t p50, p99;
};

/* Writes the group's buckets that hold anything, each as its distance from the last and its count.
 */
static struct percentiles write_histogram(const struct job *job, const struct group *group) {
    struct histogram histogram;
    groups_histogram(&job->writer->groups, job->view, group, &histogram);
    put_begin_array(job->lines, "histogram");
    for (unsigned bucket = 0, last = 0; bucket < BUCKETS; bucket++) {
        if (!histogram.buckets[bucket]) continue;
        put_number(job->lines, NULL, bucket - last);
        put_number(job->lines, NULL, clamped(histogram.buckets[bucket]));
        last = bucket;
    }
    put_end_array(job->lines);
    return (struct percentiles){histogram_percentile(&histogram, 50, group->worst),
                                histogram_percentile(&histogram, 99, group->worst)};
}

static void write_entry(const struct job *job, const struct group *group) {
    static const char *const keys[2][5] = {{"total_ns", "self_ns", "worst_ns", "p50_ns", "p99_ns"},
                                           {"total_instructions", "self_instructions",
                                            "worst_instructions", "p50_instructions",
                                            "p99_instructions"}};
    struct lines *lines = job->lines;
    const struct timing_writer *writer = job->writer;
    const struct entry_record *entry = view_entry(job->view, group->key.entry);
    unsigned kind = kind_of(job->view, group->key.entry);
    bool instructions = kind != ENTRY_HOSTCALL && job->view->timing->cost == COST_INSTRUCTIONS;

    PUT_STRING(lines, "kind", entry_kind_names[kind]);
    PUT_FIELD(lines, "name", entry->name);
    if (kind == ENTRY_CHECKPOINT)
        PUT_FIELD(lines, "scope", view_entry(job->view, entry->scope)->name);
    put_number(lines, "count", clamped(group->count));
    struct percentiles at = write_histogram(job, group);
    const uint64_t costs[] = {group->total, group->self, group->worst, at.p50, at.p99};
    for (size_t i = 0; i < sizeof costs / sizeof *costs; i++)
        put_number(lines, keys[instructions][i], clamped(costs[i]));
    put_number(lines, "allocs", clamped(group->allocs));
    put_number(lines, "alloc_bytes", clamped(group->alloc_bytes));
    put_number(lines, "abandoned", clamped(group->abandoned));
    if (kind == ENTRY_HOSTCALL)
        write_call_figures(job, group);
    else if (kind != ENTRY_CHECKPOINT && group->key.entry < writer->entry_count)
        put_number(lines, "live_bytes",
                   (int64_t)held_at(writer, writer->node_count + group->key.entry)->bytes);
}

static void write_hostcall(const struct job *job, const struct group *group) {
    struct lines *lines = job->lines;
    union time_key key = group->key;
    if (key.thread) {
        char name[THREAD_NAME_BYTES];
        view_thread_name(&job->view->threads[key.thread], name);
        put_number(lines, "thread", key.thread);
        PUT_FIELD(lines, "name", name);
    } else if (key.entry) {
        PUT_FIELD(lines, "name", view_entry(job->view, key.entry)->name);
        PUT_FIELD(lines, "scope", view_entry(job->view, key.enclosing)->name);
        PUT_STRING(lines, "scope_kind", entry_kind_names[kind_of(job->view, key.enclosing)]);
    }
    put_number(lines, "count", clamped(group->count));
    put_number(lines, "total_ns", clamped(group->total));
    write_call_figures(job, group);
}

static void write_rows(const struct job *job, const char *key, grouping_rule *rule,
                       void (*write)(const struct job *, const struct group *)) {
    const struct groups *groups = collect(job, rule);
    put_begin_array(job->lines, key);
    for (uint32_t i = 0; i < groups->count; i++) {
        put_begin_object(job->lines, NULL);
        write(job, &groups->rows[i]);
        put_end_object(job->lines);
    }
    put_end_array(job->lines);
}

static void write_spread(const struct job *job, const struct group *group) {
    struct percentiles at = write_histogram(job, group);
    put_number(job->lines, "count", clamped(group->count));
    json_microseconds(job->lines, "total_us", group->total);
    json_microseconds(job->lines, "p50_us", at.p50);
    json_microseconds(job->lines, "p99_us", at.p99);
    json_microseconds(job->lines, "worst_us", group->worst);
}

static void write_name(const struct job *job, const struct group *group) {
    const struct timing_writer *writer = job->writer;
    uint16_t name = group->key.entry;
    PUT_FIELD(job->lines, "name", view_entry(job->view, name)->name);
    write_spread(job, group);
    json_microseconds(job->lines, "running_us", group->self);
    put_number(job->lines, "allocs", clamped(group->allocs));
    put_number(job->lines, "alloc_bytes", clamped(group->alloc_bytes));
    if (name < writer->entry_count)
        put_number(job->lines, "live_bytes",
                   (int64_t)held_at(writer, writer->node_count + name)->bytes);
}

static void write_request_keys(const struct job *job) {
    uint32_t open = view_open_requests(job->view);
    if (open) put_number(job->lines, "open", open);
    const struct groups *all = collect(job, all_names);
    if (!all->count) return;
    put_begin_object(job->lines, "elapsed");
    write_spread(job, all->rows);
    json_microseconds(job->lines, "running_us", all->rows->self);
    put_end_object(job->lines);
    write_rows(job, "names", by_name, write_name);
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

static void write_phases(const struct job *job, const struct groups *groups,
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

static void write_summary(const struct job *job, const char *key, enum record_kind kind) {
    struct lines *lines = job->lines;
    const struct groups *groups = collect(job, by_phase);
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

    groups = collect(job, by_recording_thread);
    put_begin_array(lines, "threads");
    for (uint32_t i = 0; i < groups->count; i++)
        if (groups->rows[i].key.enclosing == ENCLOSING_FRAME + kind)
            put_number(lines, NULL, groups->rows[i].key.thread);
    put_end_array(lines);
    put_end_object(lines);
}

static void write_connections(struct lines *lines, const struct timing_record *timing) {
    uint64_t any = 0;
    for (unsigned source = SOURCE_NEW; source < SOURCE_COUNT; source++)
        any |= LOAD_RELAXED(timing->connections[source]);
    if (!any) return;
    put_begin_object(lines, "connections");
    for (unsigned source = SOURCE_NEW; source < SOURCE_COUNT; source++)
        put_number(lines, connection_source_names[source],
                   clamped(LOAD_RELAXED(timing->connections[source])));
    put_end_object(lines);
}

void timing_writer_write(struct timing_writer *writer, struct lines *lines,
                         const struct ledger_view *view, int64_t seq, bool with_records) {
    const struct timing_record *timing = view_timing(view);
    if (!timing) return;
    const struct job job = {writer, lines, view};
    uint64_t next = LOAD_RELAXED(timing->next_seq);
    uint64_t coming = with_records ? records_write_rest(lines, view, next) : next;
    sum_held_by_entry(writer, view);

    line_begin(lines, "timing");
    put_number(lines, "seq", seq);
    PUT_STRING(lines, "cost", cost_unit_names[timing->cost % COST_UNITS]);
    if (LOAD_RELAXED(timing->hook_ns)) put_number(lines, "hook_ns", LOAD_RELAXED(timing->hook_ns));
    if (timing->hostcalls_off) put_boolean(lines, "hostcalls_off", true);
    put_number(lines, "next_record", clamped(next));
    if (coming != next) put_number(lines, "unfinished_record", clamped(coming));
    write_rows(&job, "entries", by_entry, write_entry);
    put_begin_object(lines, "hostcalls");
    write_rows(&job, "classes", by_class, write_hostcall);
    write_rows(&job, "threads", by_thread, write_hostcall);
    write_rows(&job, "scopes", by_scope, write_hostcall);
    put_end_object(lines);
    write_summary(&job, "frames", RECORD_FRAME);
    write_summary(&job, "requests", RECORD_REQUEST);
    write_connections(lines, timing);
    loads_write_rows(lines, view);
    line_end(lines);
}

#include "tagger/trace/timing.h"

#include "tagger/ledger/slots.h"
#include "tagger/time/stopwatch.h"
#include "tagger/trace/loads.h"
#include "tagger/trace/records.h"
#include "tagger/trace/timing_rows.h"

void timing_writer_open(struct timing_writer *writer) {
    *writer =
        (struct timing_writer){.held = REGION((SCOPES_MAX + ENTRIES_MAX) * sizeof(struct held))};
    groups_open(&writer->groups);
}

void timing_writer_close(struct timing_writer *writer) {
    groups_close(&writer->groups);
    region_close(&writer->held);
}

static unsigned kind_of(const struct ledger_view *view, uint16_t entry) {
    return LOAD_RELAXED(view_entry(view, entry)->kind) % ENTRY_KINDS;
}

void timing_writer_begin(struct timing_writer *writer, const struct ledger_view *view) {
    writer->node_count = view_count(view, SECTION_SCOPES);
    writer->entry_count = view_count(view, SECTION_ENTRIES);
    size_t size = (writer->node_count + writer->entry_count) * sizeof(struct held);
    if (size && region_reach(&writer->held, size))
        memset(writer->held.start, 0, size);
    else
        writer->node_count = writer->entry_count = 0;
    writer->serving = false;
    writer->outside_bytes = writer->live_bytes = 0;
    for (uint32_t node = 1; node < writer->node_count; node++) {
        struct scope_record record = view->scopes[node];
        held_at(writer, node)->in_request =
            record.parent ? record.parent < node && held_at(writer, record.parent)->in_request
                          : kind_of(view, record.entry) == ENTRY_LABEL;
    }
}

void timing_writer_hold(struct timing_writer *writer, uint16_t node,
                        const struct figures *figures) {
    uint64_t live_bytes = (uint64_t)figures->live[BYTES];
    writer->live_bytes += live_bytes;
    if (node >= writer->node_count) return;
    struct held *held = held_at(writer, node);
    held->bytes += live_bytes;
    held->at_peak_bytes += (uint64_t)figures->at_peak_bytes;
    writer->serving |= held->in_request;
    if (writer->serving && !held->in_request) writer->outside_bytes += live_bytes;
}

void timing_sum_held_by_entry(const struct timing_writer *writer, const struct ledger_view *view) {
    for (uint32_t inner = 1; inner < writer->node_count; inner++) {
        struct held held = *held_at(writer, inner);
        uint32_t node = held.bytes || held.at_peak_bytes ? inner : 0;
        for (unsigned depth = 0; node && node <= inner && depth <= SCOPE_DEPTH_MAX; depth++) {
            struct scope_record record = view->scopes[node];
            node = record.parent;
            if (record.entry >= writer->entry_count) continue;
            struct held *entry = held_at(writer, writer->node_count + record.entry);
            if (entry->last_node != inner)
                *entry = (struct held){.bytes = entry->bytes + held.bytes,
                                       .at_peak_bytes = entry->at_peak_bytes + held.at_peak_bytes,
                                       .last_node = inner};
        }
    }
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

static void write_call_figures(const struct timing_job *job, const struct group *group) {
    json_class(job->lines, group->class);
    put_number(job->lines, "errors", clamped(group->errors));
    put_number(job->lines, "bytes", clamped(group->bytes));
    if (job->view->timing->hostcall_cpu) put_number(job->lines, "cpu_ns", clamped(group->cpu_ns));
}

static void write_entry(const struct timing_job *job, const struct group *group) {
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
    struct percentiles at = timing_write_histogram(job, group);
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

static void write_hostcall(const struct timing_job *job, const struct group *group) {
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
                         const struct ledger_view *view, int64_t seq,
                         const struct occasion *occasion) {
    const struct timing_record *timing = view_timing(view);
    if (!timing) return;
    bool is_last = occasion->closing || occasion->from_ledger;
    const struct timing_job job = {writer, lines, view, occasion->time_us,
                                   is_last && !occasion->goes_on};
    uint64_t next = LOAD_RELAXED(timing->next_seq);
    uint64_t coming = is_last ? records_write_rest(lines, view, next) : next;
    timing_sum_held_by_entry(writer, view);

    line_begin(lines, "timing");
    put_number(lines, "seq", seq);
    PUT_STRING(lines, "cost", cost_unit_names[timing->cost % COST_UNITS]);
    if (LOAD_RELAXED(timing->hook_ns)) put_number(lines, "hook_ns", LOAD_RELAXED(timing->hook_ns));
    if (timing->hostcalls_off) put_boolean(lines, "hostcalls_off", true);
    put_number(lines, "next_record", clamped(next));
    if (coming != next) put_number(lines, "unfinished_record", clamped(coming));
    timing_write_rows(&job, "entries", by_entry, write_entry);
    put_begin_object(lines, "hostcalls");
    timing_write_rows(&job, "classes", by_class, write_hostcall);
    timing_write_rows(&job, "threads", by_thread, write_hostcall);
    timing_write_rows(&job, "scopes", by_scope, write_hostcall);
    put_end_object(lines);
    timing_write_summary(&job, "frames", RECORD_FRAME);
    timing_write_summary(&job, "requests", RECORD_REQUEST);
    write_connections(lines, timing);
    loads_write_rows(lines, view);
    line_end(lines);
}

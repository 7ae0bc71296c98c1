#include "tagger/trace/records.h"

#include "tagger/ledger/slots.h"
#include "tagger/time/arithmetic.h"
#include "tagger/time/entries.h"
#include "tagger/trace/details.h"

static const char *const record_kind_names[RECORD_KINDS] = {"frame", "request"};

void json_microseconds(struct lines *lines, const char *key, uint64_t ns) {
    put_number(lines, key, clamped(saturating_sum(ns, 500) / 1000));
}

void json_class(struct lines *lines, unsigned class) {
    PUT_STRING(lines, "class", hostcall_class_names[class < CLASS_COUNT ? class : CLASS_OTHER]);
}

/* A call of the loader or of a client that was only counted has no time. */
static void write_wall_time(struct lines *lines, unsigned class, uint64_t wall_ns) {
    if (!wall_ns && class < CLASS_COUNT &&
        (class == CLASS_MODULE || class_has(class, TRAIT_CLIENT)))
        text_add(&lines->text, ",\"wall_us\":null");
    else
        json_microseconds(lines, "wall_us", wall_ns);
}

static void write_item(struct lines *lines, const struct ledger_view *view,
                       const struct record_item *item, bool with_cpu, bool detailed) {
    const struct entry_record *entry = view_entry(view, item->entry);
    put_begin_object(lines, NULL);
    PUT_FIELD(lines, "name", entry->name);
    json_microseconds(lines, "start_us", item->start_ns);
    write_wall_time(lines, item->class, item->wall_ns);
    if (item->list == LIST_SPANS) {
        PUT_STRING(lines, "kind", entry_kind_names[LOAD_RELAXED(entry->kind) % ENTRY_KINDS]);
        put_number(lines, "depth", item->depth);
        if (detailed && item->allocs < UINT32_MAX) put_number(lines, "allocs", item->allocs);
        if (detailed && item->bytes < UINT32_MAX) put_number(lines, "alloc_bytes", item->bytes);
    } else {
        json_class(lines, item->class);
        if (with_cpu) put_number(lines, "cpu_us", item->cpu_us);
        put_number(lines, "bytes", item->bytes);
        put_boolean(lines, "failed", item->failed);
    }
    if (item->source && item->source < SOURCE_COUNT)
        PUT_STRING(lines, "connection", connection_source_names[item->source]);
    if (item->list == LIST_MODULES) put_boolean(lines, "already_loaded", item->already_loaded);
    put_end_object(lines);
}

static void write_lists(struct lines *lines, const struct ledger_view *view,
                        const struct timed_record *record, bool detailed) {
    static const char *const keys[LIST_COUNT][2] = {
        {"spans", "spans_dropped"},
        {"operations", "operations_dropped"},
        {"client_operations", "client_operations_dropped"},
        {"module_loads", "module_loads_dropped"},
    };
    for (unsigned list = 0; list < LIST_COUNT; list++) {
        if (list >= LIST_CLIENT && !record->offered[list]) continue;
        uint64_t listed = 0;
        put_begin_array(lines, keys[list][0]);
        for (unsigned i = 0; i < record->item_count; i++) {
            if (record->items[i].list != list) continue;
            write_item(lines, view, &record->items[i], record->hostcall_cpu, detailed);
            listed++;
        }
        put_end_array(lines);
        put_number(lines, keys[list][1], clamped(elapsed(listed, record->offered[list])));
    }
}

static void write_phases(struct lines *lines, const struct ledger_view *view,
                         const struct timed_record *record) {
    put_begin_array(lines, "phases");
    for (unsigned i = 0; i < record->phase_count; i++) {
        const struct phase_total *phase = &record->phases[i];
        put_begin_object(lines, NULL);
        PUT_FIELD(lines, "name", view_entry(view, phase->entry)->name);
        json_microseconds(lines, "wall_us", phase->wall_ns);
        if (record->kind == RECORD_REQUEST) json_microseconds(lines, "cpu_us", phase->cpu_ns);
        put_end_object(lines);
    }
    put_end_array(lines);
    put_number(lines, "phases_dropped", clamped(record->phases_dropped));
}

static void write_hostcalls(struct lines *lines, const struct timed_record *record, bool off) {
    uint64_t working_ns = 0;
    put_begin_array(lines, "hostcalls");
    for (unsigned class = 0; class < CLASS_COUNT; class ++) {
        const struct class_total *total = &record->classes[class];
        if (!total->count) continue;
        if (!class_has(class, TRAIT_IDLE)) working_ns = saturating_sum(working_ns, total->wall_ns);
        put_begin_object(lines, NULL);
        json_class(lines, class);
        put_number(lines, "count", clamped(total->count));
        write_wall_time(lines, class, total->wall_ns);
        if (record->hostcall_cpu) json_microseconds(lines, "cpu_us", total->cpu_ns);
        put_number(lines, "errors", clamped(total->errors));
        put_number(lines, "bytes", clamped(total->bytes));
        put_end_object(lines);
    }
    put_end_array(lines);
    if (off) {
        text_add(&lines->text, ",\"hostcall_us\":null,\"wait_us\":null");
    } else {
        json_microseconds(lines, "hostcall_us", working_ns);
        json_microseconds(lines, "wait_us", record->classes[CLASS_WAIT].wall_ns);
    }
    put_boolean(lines, "hostcall_cpu", record->hostcall_cpu);

    const uint64_t *totals = record->connections;
    if (!totals[SOURCE_NEW] && !totals[SOURCE_WORKER] && !totals[SOURCE_REQUEST]) return;
    put_begin_object(lines, "connections");
    for (unsigned source = SOURCE_NEW; source < SOURCE_COUNT; source++)
        put_number(lines, connection_source_names[source], clamped(totals[source]));
    put_end_object(lines);
}

static void write_request(struct lines *lines, const struct ledger_view *view,
                          const struct timed_record *record, uint64_t start_us) {
    static const char *const runtime_keys[RUNTIME_COUNTERS] = {
        "user_cpu_us",          "system_cpu_us", "voluntary_switches",
        "involuntary_switches", "minor_faults",  "major_faults"};
    const struct identity *identity = &view->header->identity;
    PUT_FIELD(lines, "name", view_entry(view, record->name)->name);
    put_number(lines, "pid", view->header->pid);
    put_number(lines, "ppid", identity->ppid);
    put_number(lines, "start_unix_us",
               clamped(saturating_sum((uint64_t)identity->start_unix_us, start_us)));
    json_microseconds(lines, "elapsed_us", record->elapsed_ns);
    json_microseconds(lines, "cpu_us", record->cpu_ns);
    json_microseconds(lines, "execution_cpu_us", elapsed(record->phases_cpu_ns, record->cpu_ns));
    if (!record->has_runtime) return;
    for (unsigned i = 0; i < RUNTIME_COUNTERS; i++)
        put_number(lines, runtime_keys[i], clamped(record->runtime[i]));
    put_number(lines, "first_cpu", record->first_cpu);
    put_number(lines, "last_cpu", record->last_cpu);
    put_boolean(lines, "migrated", record->migrated);
}

void records_write_keys(struct lines *lines, const struct ledger_view *view,
                        const struct timed_record *record, const struct record_detail *detail) {
    uint64_t start_us =
        elapsed((uint64_t)view->header->identity.start_monotonic_us, record->start_ns / 1000);
    put_number(lines, "number", clamped(record->number));
    put_number(lines, "tid", record->tid);
    put_number(lines, "start_us", clamped(start_us));
    json_microseconds(lines, "wall_us", record->wall_ns);
    put_number(lines, "allocs", clamped(record->allocs));
    put_number(lines, "alloc_bytes", clamped(record->alloc_bytes));
    put_number(lines, "freed_bytes", clamped(record->alloc_bytes - (uint64_t)record->net_bytes));
    put_number(lines, "net_bytes", record->net_bytes);
    if (record->kind == RECORD_REQUEST) {
        write_request(lines, view, record, start_us);
    } else {
        put_number(lines, "live_bytes", record->live_bytes);
        put_number(lines, "peak_bytes", record->peak_bytes);
    }
    write_phases(lines, view, record);
    write_hostcalls(lines, record, view->timing->hostcalls_off);
    write_lists(lines, view, record, detail != NULL);
    if (detail) details_write_keys(lines, view, record, detail);
}

/* As a line of its kind, or as a `worst` line. */
static void write_record(struct lines *lines, const struct ledger_view *view,
                         const struct kept_record *kept, bool worst) {
    const struct timed_record *record = &kept->record;
    line_begin(lines, worst ? "worst" : record_kind_names[record->kind]);
    put_number(lines, "seq", clamped(record->seq));
    if (worst) {
        put_begin_object(lines, "record");
        PUT_STRING(lines, "kind", record_kind_names[record->kind]);
        put_number(lines, "seq", clamped(record->seq));
    }
    records_write_keys(lines, view, record, kept->detailed ? &kept->detail : NULL);
    if (worst) put_end_object(lines);
    line_end(lines);
}

static uint64_t first_unwritten(const struct timing_record *timing, uint64_t end) {
    return larger(LOAD_RELAXED(timing->streamed), elapsed(ring_size(timing), end));
}

uint64_t records_write_rest(struct lines *lines, const struct ledger_view *view, uint64_t end) {
    struct kept_record kept;
    uint64_t coming = end;
    for (uint64_t seq = first_unwritten(view->timing, end); seq < end; seq++) {
        enum ring_state state = slots_find(view, seq, &kept);
        if (state == RING_WHOLE) write_record(lines, view, &kept, false);
        if (state == RING_COMING) coming = smaller(coming, seq);
    }
    for (uint32_t index = 0; index < RING_FIRST; index++)
        if (slots_copy(view, index, &kept)) write_record(lines, view, &kept, true);
    return coming;
}

void records_stream(struct lines *lines, const struct ledger_view *view) {
    struct timing_record *timing = view_timing(view);
    if (!timing) return;
    struct kept_record kept;
    uint64_t end = LOAD_RELAXED(timing->next_seq);
    uint64_t seq = first_unwritten(timing, end);
    for (; seq < end; seq++) {
        enum ring_state state = slots_find(view, seq, &kept);
        if (state == RING_COMING) break;
        if (state == RING_WHOLE) write_record(lines, view, &kept, false);
    }
    if (lines_flush(lines)) STORE_RELAXED(timing->streamed, seq);
}

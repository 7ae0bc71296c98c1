#include "report/time/text.h"

#include <string.h>

#include "report/time/clients.h"

enum { NAME_WIDTH = 40, PARTS_NAMED = 5 };

static const char *in_tenths(int64_t amount, int64_t unit, const char *symbol) {
    int64_t tenths = rounded_quotient(amount, unit / 10);
    return name_printf("%lld.%lld %s", (long long)(tenths / 10), (long long)(tenths % 10), symbol);
}

const char *format_milliseconds(int64_t us) {
    return in_tenths(us, 1000, "ms");
}

const char *format_duration(int64_t ns) {
    if (ns < 1000) return name_printf("%lld ns", (long long)ns);
    if (ns < 999950) return in_tenths(ns, 1000, "us");
    return ns < 9999950000 ? in_tenths(ns, 1000000, "ms") : in_tenths(ns, 1000000000, "s");
}

/* A request may take far less than a tenth of a millisecond. */
static const char *format_short(int64_t us) {
    return us < 1000 ? name_printf("%lld us", (long long)us) : format_milliseconds(us);
}

static const char *format_cost(const struct entry *entry, int64_t cost) {
    return entry->in_instructions ? format_count(cost, false) : format_duration(cost);
}

static const char *shown(const char *name) {
    return printable_within(name, NAME_WIDTH);
}

static bool is_scope(const struct entry *entry) {
    return !entry_is(entry, "hostcall");
}

static bool is_working_call(const struct entry *entry) {
    return entry_is(entry, "hostcall") && strcmp(entry->class_name, "wait") != 0;
}

static void print_more(const struct output *output, size_t count, size_t top) {
    if (count > top) print_styled(output, STYLE_DIM, "  and %zu more (--by entry)\n", count - top);
}

static void print_scopes(const struct output *output, const struct timing *timing, size_t top) {
    static const char columns[] = "%11s %11s %11s %10s %10s %10s  %s";
    struct ranking scopes = timing_rank(timing, is_scope);
    if (!scopes.count) return;
    fputc('\n', output->stream);
    print_styled(output, STYLE_DIM, columns, "total", "self", "p99", "count", "allocated", "held",
                 strcmp(timing->cost, "wall") == 0
                     ? "scope"
                     : name_printf("scope (%s)", shown(timing->cost)));
    for (const struct entry *at = scopes.rows; at < scopes.rows + scopes.count; at++) {
        if ((size_t)(at - scopes.rows) == top) break;
        bool checkpoint = entry_is(at, "checkpoint");
        fputc('\n', output->stream);
        fprintf(output->stream, columns, format_cost(at, at->total), format_cost(at, at->self),
                format_cost(at, at->p99), format_count(at->count, false),
                format_bytes(at->alloc_bytes, false),
                checkpoint ? "" : format_bytes(at->live_bytes, false),
                name_printf("%s %s%s%s", shown(at->kind), shown(at->scope), checkpoint ? "/" : "",
                            shown(at->name)));
    }
    fputc('\n', output->stream);
    print_more(output, scopes.count, top);
    free(scopes.rows);
}

static const json_t *hostcall_rows(const struct timing *timing, const char *key) {
    return json_object_get(json_object_get(timing->line, "hostcalls"), key);
}

/* libc's calls on a descriptor have one entry for both. */
static bool is_file_or_socket(const char *class) {
    return strcmp(class, "file") == 0 || strcmp(class, "socket") == 0;
}

static bool is_row_of(const json_t *row, const struct entry *call) {
    const char *class = name_at(row, "class");
    return name_at(row, "name") == call->name &&
           (class == call->class_name ||
            (is_file_or_socket(class) && is_file_or_socket(call->class_name)));
}

/* The scope that has most of a hostcall's time; "" for outside any. */
static const char *costliest_scope(const struct timing *timing, const struct entry *call) {
    const json_t *rows = hostcall_rows(timing, "scopes");
    json_t *totals = json_object();
    const char *costliest = "";
    int64_t most = -1;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!is_row_of(row, call)) continue;
        const char *scope = name_at(row, "scope");
        int64_t total = amounts_sum(amount_at(totals, scope), amount_at(row, "total_ns"));
        json_object_set_new(totals, scope, json_integer(total));
        if (total <= most) continue;
        most = total;
        costliest = scope;
    }
    json_decref(totals);
    return costliest;
}

static void print_calls(const struct output *output, const struct timing *timing, size_t top) {
    static const char columns[] = "%11s %11s %11s %10s %10s %10s  %s";
    struct ranking calls = timing_rank(timing, is_working_call);
    if (!calls.count) return;
    fputc('\n', output->stream);
    print_styled(output, STYLE_DIM, columns, "total", "worst", "p99", "count", "errors", "moved",
                 "hostcall");
    for (size_t i = 0; i < calls.count && i < top; i++) {
        const struct entry *at = &calls.rows[i];
        const char *scope = costliest_scope(timing, at);
        fputc('\n', output->stream);
        fprintf(output->stream, columns, format_duration(at->total), format_duration(at->worst),
                format_duration(at->p99), format_count(at->count, false),
                format_count(at->errors, false), format_bytes(at->bytes, false),
                name_printf("%s (%s%s%s)", shown(at->name), shown(at->class_name),
                            *scope ? ", most in " : "", shown(scope)));
    }
    fputc('\n', output->stream);
    print_more(output, calls.count, top);
    free(calls.rows);
}

void print_entries(const struct output *output, const struct timing *timing, size_t top,
                   bool whole) {
    print_scopes(output, timing, top);
    if (whole || timing_has_scopes(timing)) print_calls(output, timing, top);
}

static void print_records_line(const struct output *output, const struct timing *timing,
                               const struct record_summary *summary, int64_t peak_bytes) {
    if (!summary->whole.count) return;
    bool frames = summary == &timing->frames;
    const char *noun = frames ? "frame" : "request";
    const char *(*format)(int64_t) = frames ? format_milliseconds : format_short;
    const struct spread *whole = &summary->whole;
    print_styled(output, STYLE_BOLD, "perf: %s, %s p50 %s p99 %s worst %s",
                 format_counted(whole->count, noun), noun, format(whole->p50_us),
                 format(whole->p99_us), format(whole->worst_us));
    struct ranking spans = timing_rank(timing, entry_tags_blocks);
    if (spans.count && spans.rows->count) {
        const struct entry *span = spans.rows;
        int64_t mean = rounded_quotient(span->total, span->count);
        fprintf(output->stream, "; %s %s %s mean", shown(span->kind), shown(span->name),
                span->in_instructions ? format_counted(mean, "instruction")
                                      : format(rounded_quotient(mean, 1000)));
    }
    free(spans.rows);
    fprintf(output->stream, "; heap peak %s\n  %s a %s", format_bytes(peak_bytes, false),
            format_counted(rounded_quotient(summary->allocs, whole->count), "allocation"), noun);
    for (size_t i = 0; i < summary->phases.count && i < PARTS_NAMED; i++) {
        const struct spread *phase = &summary->phases.rows[i];
        fprintf(output->stream, "; %s p50 %s p99 %s", shown(phase->name), format(phase->p50_us),
                format(phase->p99_us));
    }
    fputc('\n', output->stream);
}

static void print_classes(const struct output *output, const struct timing *timing) {
    const json_t *rows = hostcall_rows(timing, "classes");
    const json_t *waits = NULL;
    const char *lead = "hostcalls:";
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (strcmp(name_at(row, "class"), "wait") == 0) {
            waits = row;
            continue;
        }
        fprintf(output->stream, "%s %s %s (%s)", lead, shown(name_at(row, "class")),
                format_duration(amount_at(row, "total_ns")),
                format_count(amount_at(row, "count"), false));
        lead = ",";
    }
    if (waits)
        fprintf(output->stream, "%s waiting for work %s", *lead == ',' ? ";" : lead,
                format_duration(amount_at(waits, "total_ns")));
    if (json_array_size(rows)) fputc('\n', output->stream);
}

void print_perf(const struct output *output, const struct timing *timing, int64_t peak_bytes) {
    print_classes(output, timing);
    print_clients(output, timing);
    print_records_line(output, timing, &timing->frames, peak_bytes);
    print_records_line(output, timing, &timing->requests, peak_bytes);
}

static void print_longest(const struct output *output, const json_t *record, const char *key) {
    const json_t *items = json_object_get(record, key);
    const json_t *item = json_array_get(items, 0);
    for (size_t i = 1; i < json_array_size(items); i++)
        if (amount_at(json_array_get(items, i), "wall_us") > amount_at(item, "wall_us"))
            item = json_array_get(items, i);
    if (item)
        fprintf(output->stream, "; %s %s", shown(name_at(item, "name")),
                format_short(amount_at(item, "wall_us")));
}

void print_record(const struct output *output, const json_t *record) {
    const char *name = name_at(record, "name");
    fprintf(output->stream, "%lld %s%s%s: %s", (long long)integer_at(record, "seq"),
            shown(name_at(record, "kind")), *name ? " " : "", shown(name),
            format_short(amount_at(record, "wall_us")));
    if (json_object_get(record, "cpu_us"))
        fprintf(output->stream, ", CPU %s", format_short(amount_at(record, "cpu_us")));
    fprintf(output->stream, ", hostcalls %s; %s, net %s",
            format_short(amount_at(record, "hostcall_us")),
            format_counted(amount_at(record, "allocs"), "allocation"),
            format_bytes(integer_at(record, "net_bytes"), true));
    print_longest(output, record, "spans");
    print_longest(output, record, "client_operations");
    print_longest(output, record, "module_loads");
    print_longest(output, record, "operations");
    const char *connections = format_connections(record);
    if (connections) fprintf(output->stream, "; connections %s", connections);
    fputc('\n', output->stream);
}

/* One frame or request, and why it took its time. */
#include <string.h>

#include "report/base/shorten.h"
#include "report/text/text.h"

enum { NAME_WIDTH = 40, CALLS_SHOWN = 8, SITES_SHOWN = 3 };

static const char *shown(const char *name) {
    return printable_shortened(name, NAME_WIDTH);
}

/* Only a thread that runs can be kept waiting for a processor. */
static const char *hint_at_unexplained(const struct record *record) {
    enum { WAITED_FOR_EACH_RUN = 100 };
    if (record->preemptions > 0)
        return name_printf(" (it lost its processor %s)",
                           format_counted(record->preemptions, "time"));
    if (!record->preemptions) return " (blocked unseen; it never lost its processor)";
    if (record->hostcalls_unknown) return " (hostcalls were not timed)";
    bool is_request = record->kind == name_of("request");
    int64_t cpu_us = 0;
    array_each (share, &record->split)
        if (share->kind == name_of("cpu")) cpu_us = share->wall_us;
    if (cpu_us <= record->cause.wall_us / WAITED_FOR_EACH_RUN) return "";
    return name_printf(" (perhaps waiting for a processor%s)",
                       is_request ? "; --thread-runtime 1 tells" : "");
}

/* "mysql 301.2 ms (query, 10.0.0.5:3306) in load_orders" */
static const char *describe_cause(const struct record *record) {
    const struct cause *cause = &record->cause;
    const char *text = name_printf("%s %s", shown(cause->kind), format_short(cause->wall_us));
    if (cause->kind == name_of("unexplained") && !*cause->name)
        return name_printf("%s%s", text, hint_at_unexplained(record));
    bool with_peer = *cause->peer && cause->peer != cause->name;
    if (*cause->name)
        text = name_printf("%s (%s%s%s)", text, shown(cause->name), with_peer ? ", " : "",
                           with_peer ? shown(cause->peer) : "");
    if (cause->site) text = name_printf("%s in %s", text, shown(cause->site));
    return cause->file ? name_printf("%s %s:%d", text, shown(lbasename(cause->file)), cause->line)
                       : text;
}

/* The length that it ranks by comes first. */
static const char *describe_length(const struct record *record) {
    const char *length = format_short(record->length_us);
    if (record->is_turn)
        return name_printf("%s of work in %s", length, format_short(record->wall_us));
    if (record->elapsed_us - record->wall_us <= record->wall_us / 100) return length;
    return name_printf("%s, running %s", length, format_short(record->wall_us));
}

static void print_longest_parts(const struct output *output, const struct record *record) {
    const struct part *longest[PART_LIST_COUNT] = {0};
    array_each (part, &record->parts) {
        if (record->is_turn &&
            (part->class_name == name_of("wait") || part->name == name_of("wait")))
            continue;
        if (!longest[part->list] || part->wall_us > longest[part->list]->wall_us)
            longest[part->list] = part;
    }
    for (size_t i = 0; i < PART_LIST_COUNT; i++)
        if (longest[i])
            fprintf(output->stream, "; %s %s", shown(longest[i]->name),
                    format_short(longest[i]->wall_us));
    if (record->calls_unlisted)
        fprintf(output->stream, "; %s not listed", format_counted(record->calls_unlisted, "call"));
}

void print_record(const struct output *output, const struct record *record) {
    fprintf(output->stream, "%lld %s%s%s%s: %s", (long long)record->seq, shown(record->kind),
            *record->name ? " " : "", shown(record->name),
            *record->period ? name_printf(" (%s)", record->period) : "", describe_length(record));
    if (record->cpu_us >= 0) fprintf(output->stream, ", CPU %s", format_short(record->cpu_us));
    fprintf(output->stream, ", hostcalls %s; %s, net %s",
            record->hostcalls_unknown ? "unknown" : format_short(record->hostcall_us),
            format_counted(record->allocs, "allocation"), format_bytes(record->net_bytes, true));
    if (record->net_after_bytes)
        fprintf(output->stream, " (with %s after its response)",
                format_bytes(record->net_after_bytes, true));
    print_longest_parts(output, record);
    if (record->connections.any)
        fprintf(output->stream, "; connections %s", format_connections(&record->connections));
    if (*record->cause.kind) fprintf(output->stream, "; cause: %s", describe_cause(record));
    fputc('\n', output->stream);
}

static void print_stack(FILE *stream, const char *title, const struct functions *stack) {
    for (size_t i = 0; i < stack->count && i < CALLS_SHOWN; i++)
        fprintf(stream, "%s %s", i ? " <" : title, shown(stack->rows[i]));
    if (stack->count) fputs(stack->count > CALLS_SHOWN ? " < ...\n" : "\n", stream);
}

void print_record_detail(const struct output *output, const struct record *record) {
    FILE *stream = output->stream;
    array_each (share, &record->split)
        fprintf(stream, "%s %s %s", share == record->split.rows ? "  time:" : ",",
                shown(share->kind), format_short(share->wall_us));
    if (record->split.count) fputc('\n', stream);
    print_stack(stream, "  stack:", &record->cause.stack);
    print_stack(stream, "  on the CPU:", &record->cpu_stack);
    for (size_t i = 0; i < record->allocations.count && i < SITES_SHOWN; i++) {
        const struct allocation *site = &record->allocations.rows[i];
        fprintf(stream, "%s %s %s", i ? "," : "  allocated:", shown(site->function),
                format_bytes(site->bytes, false));
    }
    if (record->allocations.count) fputc('\n', stream);
}

static void print_as_slowest(const struct output *output, const char *title,
                             const struct record *record, bool with_pid) {
    if (!*record->cause.kind) return;
    fprintf(output->stream, "  %s: %s %lld%s%s%s%s, %s: %s\n", title, shown(record->kind),
            (long long)record->number, *record->name ? " " : "", shown(record->name),
            with_pid ? name_printf(" of pid %lld", (long long)record->pid) : "",
            record->seq != record->number ? name_printf(" (record %lld)", (long long)record->seq)
                                          : "",
            describe_length(record), describe_cause(record));
}

void print_slowest(const struct output *output, const struct records *worst, bool with_pid) {
    if (worst->count) print_as_slowest(output, "slowest", worst->rows, with_pid);
}

void print_slowest_behind(const struct output *output, const struct records *of_programs) {
    enum { PROGRAMS_SHOWN = 4 };
    const struct record *rows = of_programs->rows;
    for (size_t i = 1;
         i < of_programs->count && i < PROGRAMS_SHOWN && rows[i - 1].cause.kind == name_of("peer");
         i++)
        print_as_slowest(output, name_printf("slowest of %s", shown(rows[i].program)), &rows[i],
                         true);
}

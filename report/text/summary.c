#include "report/text/text.h"

enum {
    NAME_WIDTH = 60,
    INHERITED_NAMED = 3,
    LIMITS_SHOWN = 8,
    ENTRIES_ON_A_SCREEN = 5,
    ENTRIES_ALONE = 40
};

static const char *describe_moment(const struct moment *moment) {
    const struct snapshot *snapshot = moment->snapshot;
    if (snapshot_is(snapshot, "exit")) return "at exit";
    if (snapshot_is(snapshot, "exec")) return "at exec";
    if (snapshot_is(snapshot, "ledger"))
        return moment->profile->trace.fate == FATE_RUNNING ? "now" : "at the end";
    const char *label = snapshot->label ?: "";
    return name_printf("at snapshot %lld%s", (long long)snapshot->seq,
                       *label ? name_printf(" (%s)", printable_within(label, NAME_WIDTH)) : "");
}

static void print_headline(const struct output *output, const struct moment *moment) {
    const struct trace *trace = &moment->profile->trace;
    const struct counts *heap = &moment->heap;
    const char *fate = trace->fate == FATE_EXITED || trace->fate == FATE_EXECED
                           ? ""
                           : name_printf(", %s", describe_fate(trace->fate, trace->signal));
    print_styled(output, STYLE_BOLD, "%s (pid %lld%s): %sheap peak %s, %s live %s",
                 printable_within(trace->header.program, NAME_WIDTH), (long long)trace->header.pid,
                 fate, trace->header.sample_bytes ? "estimated " : "",
                 format_bytes(heap->at_peak_bytes, false), format_bytes(heap->live_bytes, false),
                 describe_moment(moment));
    fprintf(output->stream, "\n%s of %s in all, %s temporary; %s live\n",
            format_counted(heap->allocs, "allocation"), format_bytes(heap->alloc_bytes, false),
            format_count(heap->temporary, false), format_counted(heap->live_blocks, "block"));
}

static void print_inherited(const struct output *output, const struct summary *summary) {
    const struct inheritance *inherited = &summary->moment.snapshot->inherited;
    if (!inherited->known) return;
    fprintf(output->stream, "inherited %s at the fork, counted apart; %s of it live",
            format_bytes(inherited->bytes, false), format_bytes(inherited->live_bytes, false));
    const struct row *tags = summary->inherited.rows;
    for (size_t i = 0; i < summary->inherited.count && i < INHERITED_NAMED; i++)
        fprintf(output->stream, "%s %s %s", i ? "," : ":",
                printable_within(tags[i].name, NAME_WIDTH),
                format_bytes(tags[i].counts.live_bytes, false));
    fputc('\n', output->stream);
}

void print_summary(const struct output *output, struct summary *summary, const struct view *view) {
    struct output with_errors = *output;
    with_errors.sample_bytes = summary->moment.profile->trace.header.sample_bytes;
    print_headline(output, &summary->moment);
    print_memory(output, &summary->memory);
    print_inherited(output, summary);
    print_choice(output, summary->subject);
    if (view->mappings)
        print_mappings(output, &summary->memory.mappings,
                       summary->at_peak ? COUNTER_AT_PEAK_BYTES : COUNTER_LIVE_BYTES, view);
    else if (!view->processes && !view->entries)
        print_tables(&with_errors, summary->tables, summary->measure, false, view);
    bool timed = !view->only && !view->processes && !view->mappings;
    size_t top = view->entries ? ENTRIES_ALONE : ENTRIES_ON_A_SCREEN;
    if (timed) print_entries(output, &summary->timing, view->top ?: top, view->entries);
    if (view->processes || (!view->only && summary->subject->members.count > 1))
        print_processes(output, summary, view);

    fputc('\n', output->stream);
    if (timed) print_perf(output, &summary->timing, summary->moment.heap.at_peak_bytes);
    if (!view->only && !view->processes && summary->moment.snapshot->seq)
        print_change_headline(output, &summary->change);
    if (summary->moment.snapshot == trace_last(&summary->moment.profile->trace))
        print_growth(output, &summary->memory.growth);
    print_limits(output, summary_limits(summary), LIMITS_SHOWN);
    fprintf(output->stream, "trace: %s\n", printable(summary->moment.profile->trace.path));
}

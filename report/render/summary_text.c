#include "report/memory/render.h"
#include "report/render/tables.h"
#include "report/time/text.h"

enum {
    NAME_WIDTH = 60,
    INHERITED_NAMED = 3,
    LIMITS_SHOWN = 8,
    ENTRIES_ON_A_SCREEN = 5,
    ENTRIES_ALONE = 40
};

const char *describe_fate(enum fate fate, int signal) {
    static const char *const words[] = {[FATE_UNKNOWN] = "ending unknown",
                                        [FATE_RUNNING] = "running",
                                        [FATE_EXITED] = "exited",
                                        [FATE_EXECED] = "called exec",
                                        [FATE_DIED] = "did not exit normally"};
    return fate == FATE_DIED && signal ? name_printf("ended by %s", signal_name(signal))
                                       : words[fate];
}

static const char *describe_moment(const struct moment *moment) {
    const struct snapshot *snapshot = moment->snapshot;
    if (snapshot_is(snapshot, "exit")) return "at exit";
    if (snapshot_is(snapshot, "exec")) return "at exec";
    if (snapshot_is(snapshot, "ledger"))
        return moment->profile->trace.fate == FATE_RUNNING ? "now" : "at the end";
    const char *label = name_at(snapshot->line, "label");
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

static void print_inherited(const struct output *output, const struct moment *moment) {
    const json_t *inherited = json_object_get(moment->snapshot->line, "inherited");
    if (!inherited) return;
    fprintf(output->stream, "inherited %s at the fork, counted apart; %s of it live",
            format_bytes(integer_at(inherited, "bytes"), false),
            format_bytes(integer_at(inherited, "live_bytes"), false));
    const json_t *rows = json_object_get(inherited, "tags");
    struct table tags = {0};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        struct counts counts = {.live_bytes = integer_at(row, "live_bytes")};
        if (counts.live_bytes) table_add_named(&tags, name_at(row, "name"), &counts);
    }
    table_sort(&tags, MEASURE_LIVE);
    for (size_t i = 0; i < tags.count && i < INHERITED_NAMED; i++)
        fprintf(output->stream, "%s %s %s", i ? "," : ":",
                printable_within(tags.rows[i].tally.name, NAME_WIDTH),
                format_bytes(tags.rows[i].tally.counts.live_bytes, false));
    fputc('\n', output->stream);
    table_free(&tags);
}

static void print_tables(const struct output *output, const struct summary *summary,
                         const struct view *view) {
    struct table tables[GROUPING_COUNT];
    for (size_t i = 0; i < GROUPING_COUNT; i++) tables[i] = summary->tables[i];
    tables[BY_THREAD] = threads_folded(&summary->tables[BY_THREAD]);
    table_sort(&tables[BY_THREAD], summary->measure);
    struct output marked = *output;
    marked.sample_bytes = summary->moment.profile->trace.header.sample_bytes;
    print_breakdowns(&marked, tables, summary->measure, false, view);
    table_free(&tables[BY_THREAD]);
}

bool peak_says_more(const struct moment *moment) {
    enum fate fate = moment->profile->trace.fate;
    return moment->snapshot == trace_last(&moment->profile->trace) &&
           (fate == FATE_EXITED || fate == FATE_EXECED) &&
           moment->heap.live_bytes < moment->heap.at_peak_bytes / 2;
}

void print_summary(const struct output *output, struct summary *summary, const struct view *view) {
    if (peak_says_more(&summary->moment)) summary_sort(summary, MEASURE_AT_PEAK);
    print_headline(output, &summary->moment);
    print_memory(output, &summary->memory);
    print_inherited(output, &summary->moment);
    print_choice(output, summary->subject);
    if (view->mappings)
        print_mappings(output, &summary->memory.mappings,
                       summary->at_peak ? MEASURE_AT_PEAK : MEASURE_LIVE, view);
    else if (!view->processes && !view->entries)
        print_tables(output, summary, view);
    bool timed = !view->only && !view->processes && !view->mappings;
    size_t top = view->entries ? ENTRIES_ALONE : ENTRIES_ON_A_SCREEN;
    if (timed) print_entries(output, &summary->timing, view->top ?: top, view->entries);
    if (view->processes || (!view->only && summary->subject->members.count > 1))
        print_processes(output, summary, view);

    fputc('\n', output->stream);
    if (timed) print_perf(output, &summary->timing, summary->moment.heap.at_peak_bytes);
    if (!view->only && !view->processes && summary->moment.snapshot->seq)
        print_change_headline(output, &summary->growth);
    if (summary->moment.snapshot == trace_last(&summary->moment.profile->trace))
        print_growth(output, &summary->memory.growth);
    print_limits(output, &summary->limits, LIMITS_SHOWN);
    fprintf(output->stream, "trace: %s\n", printable(summary->moment.profile->trace.path));
}

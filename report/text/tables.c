#include "report/text/tables.h"

#include <string.h>

#include "report/answers/limits.h"

enum {
    FIGURES_WIDTH = 37,
    ERROR_WIDTH = 11,
    BAR_WIDTH = 8,
    NAME_WIDTH_MIN = 20,
    NAME_WIDTH_MAX = 160,
    CALLS_SHOWN = 24,
};

static size_t name_width(const struct output *output) {
    size_t used = FIGURES_WIDTH + BAR_WIDTH + 1 + (output->sample_bytes ? ERROR_WIDTH : 0);
    if (!output->width) return NAME_WIDTH_MAX;
    return output->width > used + NAME_WIDTH_MIN ? output->width - used : NAME_WIDTH_MIN;
}

static void print_bar(const struct output *output, uint64_t size, uint64_t whole) {
    static const char *const eighths[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    if (!output->terminal) return;
    int left = whole && size <= whole ? (int)((double)size / (double)whole * 8 * BAR_WIDTH) : 0;
    char bar[BAR_WIDTH * sizeof "█"];
    char *end = bar;
    for (int i = 0; i < BAR_WIDTH; i++) {
        int filled = left < 8 ? left : 8;
        end = stpcpy(end, eighths[filled]);
        left -= filled;
    }
    print_styled(output, STYLE_BAR, "%s ", bar);
}

static void print_figures(const struct output *output, const struct counts *counts,
                          const struct layout *layout, uint64_t whole) {
    int64_t size = counts->of[layout->measure];
    const char *second = layout->changes && layout->measure == COUNTER_LIVE_BYTES
                             ? format_count(counts->live_blocks, true)
                             : format_bytes(counts->at_peak_bytes, layout->changes);
    const char *figures =
        name_printf("%10s %11s", format_bytes(counts->live_bytes, layout->changes), second);
    if (layout->changes && size)
        print_styled(output, size > 0 ? STYLE_GREW : STYLE_SHRANK, "%s", figures);
    else
        fputs(figures, output->stream);
    fprintf(output->stream, " %12s  ", format_count(counts->allocs, layout->changes));
    if (output->sample_bytes)
        print_styled(output, STYLE_DIM, "%*s  ", ERROR_WIDTH - 2,
                     format_bytes(estimate_error(output->sample_bytes, size), false));
    print_bar(output, magnitude(size), whole);
}

const char *call_note(const struct place *place) {
    const char *where = whereabouts(place, true);
    return place->inlined ? name_printf("%s (inlined)", where ?: "") : where;
}

const char *thread_note(const struct thread *thread) {
    long long tid = thread->tid;
    if (thread->count > 1)
        return name_printf("%s%s", format_counted(thread->count, "thread"),
                           thread->finished ? ", finished" : "");
    if (thread->finished) return tid ? name_printf("tid %lld, finished", tid) : "finished";
    return tid ? name_printf("tid %lld", tid) : NULL;
}

static void print_name(const struct output *output, const char *name, const char *note,
                       size_t width) {
    const char *shown_note = note ? printable_within(note, width / 2) : "";
    size_t note_width = note ? strlen(shown_note) + 2 : 0;
    fputs(printable_within(name, note_width < width ? width - note_width : width), output->stream);
    if (note) print_styled(output, STYLE_DIM, "  %s", shown_note);
    fputc('\n', output->stream);
}

static void print_calls(const struct output *output, const struct row *row) {
    struct stack_walk walk = {
        .profile = row->profile, .node = row->node, .calls_left = CALLS_SHOWN};
    while (stack_next(&walk)) {
        fputs("      ", output->stream);
        print_name(output, walk.place->function, call_note(walk.place),
                   name_width(output) + FIGURES_WIDTH);
    }
    int64_t outer = 0;
    for (uint32_t node = walk.node; node; node = row->profile->stacks.nodes.rows[node].parent)
        outer++;
    if (outer)
        print_styled(output, STYLE_DIM, "      and %s, which --json has\n",
                     format_counted(outer, "outer call"));
}

static void print_heading(const struct output *output, const struct layout *layout) {
    bool by_live = layout->measure == COUNTER_LIVE_BYTES;
    print_styled(output, STYLE_BOLD, "\n%10s %11s %12s  %s%*s%s", "live",
                 layout->changes && by_live ? "blocks" : "at peak", "allocations",
                 output->sample_bytes ? (by_live ? " live +/-  " : " peak +/-  ") : "",
                 output->terminal ? BAR_WIDTH + 1 : 0, "", layout->title);
    fputc('\n', output->stream);
}

void print_table(const struct output *output, const struct table *table,
                 const struct layout *layout) {
    if (!table->count) return;
    uint64_t whole = 0;
    array_each (row, table) whole += magnitude(row->counts.of[layout->measure]);
    /* An "other" row for just one would take the same room and say less. */
    size_t shown = table->count - 1 <= layout->top ? table->count : layout->top;

    print_heading(output, layout);
    for (const struct row *row = table->rows; row < table->rows + shown; row++) {
        const char *note = row->site ? whereabouts(row->site, !row->several_lines) : NULL;
        if (layout->grouping == BY_THREAD) note = thread_note(&row->thread);
        print_figures(output, &row->counts, layout, whole);
        print_name(output, row->name, note, name_width(output));
        if (layout->grouping == BY_STACK && row->profile) print_calls(output, row);
    }
    if (shown == table->count) return;
    struct counts rest = table_sum(table, shown);
    print_figures(output, &rest, layout, whole);
    print_name(output, "other",
               name_printf("%s more", format_count((int64_t)(table->count - shown), false)),
               name_width(output));
}

void print_tables(const struct output *output, const struct table *tables, enum counter measure,
                  bool changes, const struct view *view) {
    for (enum grouping by = 0; by < GROUPING_COUNT; by++) {
        size_t top = view->only ? groupings[by].rows_alone : groupings[by].rows_among_others;
        if (view->only ? by != view->grouping : !top) continue;
        print_table(output, &tables[by],
                    &(struct layout){groupings[by].title, by, measure, view->top ?: top, changes});
    }
}

void print_limits(const struct output *output, const struct limits *limits, size_t top) {
    for (size_t i = 0; i < limits->count && i < top; i++) {
        print_styled(output, STYLE_WARNING, "limit:");
        fprintf(output->stream, " %s ", printable_within(limits->rows[i].text, 1000));
        print_styled(output, STYLE_DIM, "[%s]", printable_within(limits->rows[i].code, 64));
        fputc('\n', output->stream);
    }
    if (limits->count > top)
        fprintf(output->stream, "and %s, which --json lists\n",
                format_counted((int64_t)(limits->count - top), "more limit"));
}

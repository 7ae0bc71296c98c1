#include "report/render/tables.h"

#include <string.h>

#include "report/analysis/estimate.h"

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
    int64_t size = measured(counts, layout->measure);
    const char *second = layout->changes && layout->measure == MEASURE_LIVE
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

const char *whereabouts(const struct place *place, bool with_line) {
    if (place->file && with_line) return name_printf("%s:%d", lbasename(place->file), place->line);
    if (place->file) return lbasename(place->file);
    return place->symbol ? place->module : NULL;
}

const char *thread_note(const struct tally *thread) {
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
    const struct node *nodes = row->profile->stacks.nodes.rows;
    size_t depth = 0;
    for (uint32_t node = row->node; node; node = nodes[node].parent) {
        if (depth++ >= CALLS_SHOWN) continue;
        for (const struct place *place = symbols_places(row->profile->symbols, nodes[node].call);;
             place++) {
            const char *note = whereabouts(place, true);
            if (place->inlined) note = name_printf("%s (inlined)", note ? note : "");
            fputs("      ", output->stream);
            print_name(output, place->function, note, name_width(output) + FIGURES_WIDTH);
            if (!place->inlined) break;
        }
    }
    if (depth > CALLS_SHOWN)
        print_styled(output, STYLE_DIM, "      and %s, which --json has\n",
                     format_counted((int64_t)(depth - CALLS_SHOWN), "outer call"));
}

static void print_heading(const struct output *output, const struct layout *layout) {
    bool by_live = layout->measure == MEASURE_LIVE;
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
    array_each (row, table) whole += magnitude(measured(&row->tally.counts, layout->measure));
    /* An "other" row for just one would take the same room and say less. */
    size_t shown = table->count - 1 <= layout->top ? table->count : layout->top;

    print_heading(output, layout);
    for (const struct row *row = table->rows; row < table->rows + shown; row++) {
        const char *note = row->place ? whereabouts(row->place, !row->several_lines) : NULL;
        if (layout->grouping == BY_THREAD) note = thread_note(&row->tally);
        print_figures(output, &row->tally.counts, layout, whole);
        print_name(output, row->tally.name, note, name_width(output));
        if (layout->grouping == BY_STACK && row->profile) print_calls(output, row);
    }
    if (shown == table->count) return;
    struct counts rest = table_sum(table, shown);
    print_figures(output, &rest, layout, whole);
    print_name(output, "other",
               name_printf("%s more", format_count((int64_t)(table->count - shown), false)),
               name_width(output));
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

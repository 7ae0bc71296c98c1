#include "report/text/tables.h"

#include <string.h>

#include "report/answers/limits.h"

enum {
    FIGURES_WIDTH = 37,
    LEFT_WIDTH = 11,
    ERROR_WIDTH = 11,
    BAR_WIDTH = 8,
    NAME_WIDTH_MIN = 20,
    NAME_WIDTH_MAX = 100,
    CALLS_SHOWN = 24,
};

static size_t name_width(const struct output *output) {
    size_t used = FIGURES_WIDTH + BAR_WIDTH + 1 + (output->sample_bytes ? ERROR_WIDTH : 0U) +
                  (output->held == HELD_LIVE_AND_LEFT ? LEFT_WIDTH : 0U);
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

/* The counters of the last two columns. One that a table is sorted by is always shown. */
static enum counter second_column(const struct layout *layout) {
    bool of_blocks = layout->measure == COUNTER_LIVE_BLOCKS ||
                     (layout->changes && layout->measure != COUNTER_AT_PEAK_BYTES);
    return of_blocks ? COUNTER_LIVE_BLOCKS : COUNTER_AT_PEAK_BYTES;
}

static enum counter third_column(const struct layout *layout) {
    bool own = layout->measure == COUNTER_ALLOC_BYTES || layout->measure == COUNTER_TEMPORARY;
    return own ? layout->measure : COUNTER_ALLOCS;
}

static bool is_bytes(enum counter counter) {
    return counter == COUNTER_LEFT_BYTES || (counters[counter].traits & COUNTS_BYTES);
}

static const char *format_counter(const struct counts *counts, enum counter counter, bool sign) {
    return (is_bytes(counter) ? format_bytes : format_count)(counts->of[counter], sign);
}

static const struct {
    const char *title, *words;
} columns[COUNTER_LEFT_BYTES + 1] = {
    [COUNTER_LIVE_BYTES] = {"live", "live bytes"},
    [COUNTER_LIVE_BLOCKS] = {"blocks", "live blocks"},
    [COUNTER_AT_PEAK_BYTES] = {"at peak", "bytes at the peak"},
    [COUNTER_ALLOCS] = {"allocations", "allocations"},
    [COUNTER_ALLOC_BYTES] = {"allocated", "bytes allocated"},
    [COUNTER_TEMPORARY] = {"temporary", "temporary allocations"},
    [COUNTER_LEFT_BYTES] = {"left", "bytes left by ended processes"},
};

static enum counter as_shown(const struct output *output, enum counter counter) {
    return counter == COUNTER_LIVE_BYTES && output->held == HELD_LEFT ? COUNTER_LEFT_BYTES
                                                                      : counter;
}

const char *measure_words(const struct output *output, enum counter measure) {
    return columns[as_shown(output, measure)].words;
}

/* The error that is shown is of the measure, if that is a size. */
static enum counter error_column(const struct layout *layout) {
    return is_bytes(layout->measure) ? layout->measure : COUNTER_LIVE_BYTES;
}

static void print_figures(const struct output *output, const struct counts *counts,
                          const struct layout *layout, uint64_t whole) {
    int64_t size = counts->of[layout->measure];
    bool sign = layout->changes;
    const char *figures = name_printf(
        "%10s%*s %11s", format_bytes(counts->live_bytes, sign),
        output->held == HELD_LIVE_AND_LEFT ? LEFT_WIDTH : 0,
        output->held == HELD_LIVE_AND_LEFT ? format_bytes(counts->left_bytes, sign) : "",
        format_counter(counts, second_column(layout), sign));
    if (layout->changes && size)
        print_styled(output, size > 0 ? STYLE_GREW : STYLE_SHRANK, "%s", figures);
    else
        fputs(figures, output->stream);
    fprintf(output->stream, " %12s  ", format_counter(counts, third_column(layout), sign));
    if (output->sample_bytes)
        print_styled(
            output, STYLE_DIM, "%*s  ", ERROR_WIDTH - 2,
            format_bytes(estimate_error(output->sample_bytes, counts->of[error_column(layout)]),
                         false));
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
    const char *shown_note = note ? name_within(output, note, width / 2) : "";
    size_t note_width = note ? strlen(shown_note) + 2 : 0;
    fputs(name_within(output, name, note_width < width ? width - note_width : width),
          output->stream);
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
    if (row->node && stack_follows_frame_pointers(&row->profile->stacks, row->node))
        print_styled(output, STYLE_DIM,
                     "      (partly by frame pointers, so a call may be missing)\n");
}

static void print_heading(const struct output *output, const struct layout *layout) {
    enum counter erring = as_shown(output, error_column(layout));
    const char *error =
        name_printf("%5s +/-  ", erring == COUNTER_LEFT_BYTES ? "left" : counters[erring].word);
    bool with_left = output->held == HELD_LIVE_AND_LEFT;
    fputc('\n', output->stream);
    print_styled(output, STYLE_BOLD, "%10s%*s %11s %12s  %s%*s%s",
                 columns[as_shown(output, COUNTER_LIVE_BYTES)].title, with_left ? LEFT_WIDTH : 0,
                 with_left ? columns[COUNTER_LEFT_BYTES].title : "",
                 columns[second_column(layout)].title, columns[third_column(layout)].title,
                 output->sample_bytes ? error : "", output->terminal ? BAR_WIDTH + 1 : 0, "",
                 layout->title);
    fputc('\n', output->stream);
}

static const struct row *owner_of(const struct table *table, enum counter counter) {
    const struct row *owner = NULL;
    array_each (row, table)
        if (row->counts.of[counter] > (owner ? owner->counts.of[counter] : 0)) owner = row;
    return owner;
}

static void print_row(const struct output *output, const struct row *row,
                      const struct layout *layout, uint64_t whole) {
    const char *note = row->site ? whereabouts(row->site, !row->several_lines) : NULL;
    if (layout->grouping == BY_THREAD) note = thread_note(&row->thread);
    print_figures(output, &row->counts, layout, whole);
    print_name(output, row->name, note, name_width(output));
    if (layout->grouping == BY_STACK && row->profile) print_calls(output, row);
}

void print_table(const struct output *output, const struct table *table,
                 const struct layout *layout) {
    if (!table->count) return;
    uint64_t whole = 0;
    array_each (row, table) whole += magnitude(row->counts.of[layout->measure]);
    const struct row *owner = layout->unfolds_peak ? owner_of(table, COUNTER_AT_PEAK_BYTES) : NULL;
    const struct row *leaver =
        layout->unfolds_peak && !layout->peaks_apart ? owner_of(table, COUNTER_LEFT_BYTES) : NULL;

    print_heading(output, layout);
    struct counts rest = {0};
    const struct row *last = NULL;
    int64_t folded = 0;
    array_each (row, table) {
        if ((size_t)(row - table->rows) < layout->top || row == owner || row == leaver ||
            row->stands_out) {
            print_row(output, row, layout, whole);
        } else {
            int64_t largest = rest.at_peak_bytes > row->counts.at_peak_bytes
                                  ? rest.at_peak_bytes
                                  : row->counts.at_peak_bytes;
            counts_add(&rest, &row->counts, 1);
            if (layout->peaks_apart) rest.at_peak_bytes = largest;
            last = row;
            folded++;
        }
    }
    /* An "other" row for just one would take the same room and say less. */
    if (folded == 1) print_row(output, last, layout, whole);
    if (folded < 2) return;
    print_figures(output, &rest, layout, whole);
    print_name(output, "other",
               name_printf("%s more%s", format_count(folded, false),
                           layout->peaks_apart ? ", highest peak shown" : ""),
               name_width(output));
}

void print_tables(const struct output *output, const struct table *tables, enum counter measure,
                  bool changes, const struct view *view) {
    for (enum grouping by = 0; by < GROUPING_COUNT; by++) {
        size_t top = view->only ? groupings[by].rows_alone : view->ration->rows[by];
        if (view->only ? by != view->grouping : !top) continue;
        const char *title = groupings[by].title;
        if (by == BY_TAG && output->several) title = "tag, across all processes";
        print_table(output, &tables[by],
                    &(struct layout){title, by, measure, view->top ?: top, changes,
                                     .unfolds_peak = !changes});
    }
}

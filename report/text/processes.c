/* What the text says of the processes behind an answer. */
#include <string.h>

#include "report/text/text.h"

enum { INDENT_MAX = 16, PROGRAM_WIDTH = 40, PROGRAMS_NAMED = 2 };

const char *describe_programs(const struct summary *summary) {
    struct table programs = {0};
    array_each (standing, &summary->standings) {
        const char *name = standing->member->header.program;
        table_add(&programs,
                  &(struct row){.key = (uintptr_t)name, .name = name, .counts = standing->heap}, 1);
    }
    table_sort(&programs, COUNTER_AT_PEAK_BYTES);
    const char *text = "";
    for (size_t i = 0; i < programs.count && i < PROGRAMS_NAMED; i++)
        text = name_printf("%s%s%s", text, i ? ", " : "",
                           printable_within(programs.rows[i].name, PROGRAM_WIDTH));
    if (programs.count > PROGRAMS_NAMED)
        text = name_printf("%s and %zu more", text, programs.count - PROGRAMS_NAMED);
    table_free(&programs);
    return text;
}

void print_other_runs(const struct output *output, const struct subject *subject) {
    if (subject && subject->other_traces)
        fprintf(output->stream, "the folder also has %s of other runs, not counted here\n",
                format_counted((int64_t)subject->other_traces, "trace"));
}

static void add_row(struct table *tree, const struct member *member, struct counts counts,
                    const char *notes, bool stands_out) {
    int indent = 2 * (member->depth < INDENT_MAX ? (int)member->depth : INDENT_MAX);
    size_t position = tree->count;
    *array_add(tree) =
        (struct row){.key = position,
                     .name = name_printf("%*s%lld %s%s", indent, "", (long long)member->header.pid,
                                         member->header.program, notes),
                     .names[BY_PROGRAM] = member->header.program,
                     .counts = counts,
                     .stands_out = stands_out};
}

static int by_position(const void *a, const void *b) {
    return ORDER(((const struct row *)a)->key, ((const struct row *)b)->key);
}

static int by_program(const void *left, const void *right) {
    const struct row *a = left, *b = right;
    return strcmp(a->names[BY_PROGRAM], b->names[BY_PROGRAM]) ?: by_position(a, b);
}

/* The largest are the ones shown, but in the tree's order. */
static void print_tree(const struct output *output, struct table *tree, struct layout layout,
                       const struct view *view) {
    layout.top = view->top ?: view->processes ? tree->count : view->ration->processes;
    if (layout.top && layout.top + 1 >= tree->count) layout.top = tree->count;
    table_sort(tree, layout.measure);
    if (view->by_name) array_sort(tree, by_program);
    if (layout.top && !view->sorted) qsort(tree->rows, layout.top, sizeof *tree->rows, by_position);
    if (layout.top) print_table(output, tree, &layout);
    table_free(tree);
}

static const char *notes_on(const struct standing *standing, bool some_run) {
    const struct member *member = standing->member;
    const char *notes = "";
    if (member->header.pruned)
        notes = name_printf(", %s pruned", format_count(member->header.pruned, false));
    else if (member->header.forked)
        notes = name_printf(", inherited %s", format_bytes(member->inherited_bytes, false));
    if (standing->ended && (some_run || member->fate != FATE_EXITED))
        notes = name_printf("%s, %s", notes, describe_fate(member->fate, member->signal));
    if (standing->slow)
        notes = name_printf("%s, slowest: p99 %s", notes,
                            format_duration(sane_figure(standing->p99_us) * 1000));
    return notes;
}

void print_processes(const struct output *output, const struct summary *summary,
                     const struct view *view) {
    struct table tree = {0};
    struct output shown = *output;
    bool one_died = false;
    if (summary->subject->selected == summary->subject->members.count) {
        array_each (standing, &summary->standings) {
            bool died = standing->ended && standing->member->fate == FATE_DIED && !one_died;
            one_died |= died;
            add_row(&tree, standing->member, standing->heap,
                    notes_on(standing, summary->scene.count[PRESENCE_RUNNING]),
                    died || standing->slow ||
                        (standing == summary->standings.rows && !standing->ended));
        }
    } else {
        shown.held = HELD_LIVE_AND_LEFT;
        array_each (member, &summary->subject->members) {
            struct standing standing = {
                .member = member, .heap = member->heap, .ended = !fate_is_alive(member->fate)};
            if (standing.ended) standing.heap.left_bytes = standing.heap.live_bytes;
            if (standing.ended) standing.heap.live_bytes = 0;
            add_row(&tree, member, standing.heap, notes_on(&standing, true), member->selected);
        }
    }
    print_tree(&shown, &tree,
               (struct layout){.title = "process (each at its own peak)",
                               .measure = summary->measure,
                               .peaks_apart = true,
                               .unfolds_peak = true},
               view);
}

void print_shifts(const struct output *output, const struct difference *difference,
                  const struct view *view) {
    struct table tree = {0};
    array_each (shift, &difference->shifts)
        add_row(&tree, shift->member, shift->change,
                shift->started ? (shift->ended ? ", started and ended" : ", started")
                               : (shift->ended ? ", ended" : ""),
                false);
    print_tree(output, &tree,
               (struct layout){.title = "process", .measure = difference->measure, .changes = true},
               view);
}

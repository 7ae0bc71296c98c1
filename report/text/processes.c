/* The process tree of a run, and its totals by tag. */
#include "report/text/text.h"

enum { PROCESSES_ON_A_SCREEN = 5, TAGS_ON_A_SCREEN = 3, TAGS_ALONE = 40, INDENT_MAX = 16 };

void print_choice(const struct output *output, const struct subject *subject) {
    const struct trace_header *header = &subject->profile->trace.header;
    if (subject->by_peak)
        fprintf(output->stream,
                "%s (pid %lld) has the largest peak of the run's %zu processes; --pid picks "
                "another\n",
                printable_within(header->program, 40), (long long)header->pid,
                subject->members.count);
    if (subject->other_traces)
        fprintf(output->stream, "the folder also has %s of other runs, not counted here\n",
                format_counted((int64_t)subject->other_traces, "trace"));
}

static struct row row_of(const struct member *member, size_t position) {
    int indent = 2 * (member->depth < INDENT_MAX ? (int)member->depth : INDENT_MAX);
    const char *notes = "";
    if (member->header.forked)
        notes = name_printf(", inherited %s", format_bytes(member->inherited_bytes, false));
    if (member->fate != FATE_EXITED)
        notes = name_printf("%s, %s", notes, describe_fate(member->fate, member->signal));
    const char *name = name_printf("%*s%lld %s%s", indent, "", (long long)member->header.pid,
                                   member->header.program, notes);
    return (struct row){.key = position, .name = name, .counts = member->heap};
}

static int by_position(const void *a, const void *b) {
    return ORDER(((const struct row *)a)->key, ((const struct row *)b)->key);
}

void print_processes(const struct output *output, const struct summary *summary,
                     const struct view *view) {
    const struct subject *subject = summary->subject;
    struct table tree = {0};
    for (size_t i = 0; i < subject->members.count; i++)
        *array_add(&tree) = row_of(&subject->members.rows[i], i);

    size_t top = view->processes ? tree.count : PROCESSES_ON_A_SCREEN;
    if (view->top) top = view->top;
    if (top + 1 >= tree.count) top = tree.count;
    /* The largest are the ones shown, but in the tree's order. */
    table_sort(&tree, COUNTER_AT_PEAK_BYTES);
    if (top) qsort(tree.rows, top, sizeof *tree.rows, by_position);
    struct layout layout = {
        .title = "process (each at its own peak)", .measure = summary->measure, .top = top};
    print_table(output, &tree, &layout);
    table_free(&tree);

    layout.title = "tag, across all processes";
    layout.top = view->processes ? TAGS_ALONE : TAGS_ON_A_SCREEN;
    if (view->top) layout.top = view->top;
    print_table(output, &subject->tags, &layout);
}

/* A check's findings. */
#include <math.h>

#include "report/text/tables.h"
#include "report/text/text.h"

enum { NAME_WIDTH = 80, PROGRAM_WIDTH = 40, LIMITS_SHOWN = 4 };

static void print_comparison(FILE *stream, const struct check *check,
                             const struct finding *finding) {
    const struct figure *figure = &finding->figure;
    const struct amount *amount = &finding->budget->amount;
    /* "64.0 MB, budget 64.0 MB" would not say why it failed. */
    bool exact =
        finding->verdict == VERDICT_OVER && amount_text(figure->value, figure->unit, false) ==
                                                amount_text(finding->allowed, figure->unit, false);
    const struct member *member = finding_process(check, finding);
    const char *where = member
                            ? name_printf(" in %s (pid %lld)",
                                          printable_within(member->header.program, PROGRAM_WIDTH),
                                          (long long)member->header.pid)
                            : "";
    fprintf(stream, "%s%s%s%s, budget %s", figure->estimate ? "about " : "",
            amount_text(figure->value, figure->unit, exact), figure->context ? figure->context : "",
            where, amount_text(finding->allowed, figure->unit, exact));
    if (amount->relative)
        fprintf(stream, " (baseline %s %c %s)",
                amount_text(finding->baseline.value, figure->unit, exact),
                amount->value < 0 ? '-' : '+',
                amount->percent ? name_printf("%Lg%%", fabsl(amount->value))
                                : amount_text(fabsl(amount->value), figure->unit, false));
    if (member && finding->processes_over)
        fprintf(stream, "; over in %zu of %zu processes", finding->processes_over,
                check->trace->processes);
}

static void print_culprit(const struct output *output, const struct culprit *culprit) {
    fprintf(output->stream, "%16s  %s",
            name_printf("%s%s%s", culprit->change ? "+" : "",
                        amount_text(culprit->value, culprit->unit, false),
                        culprit->unit == UNIT_COUNT ? " allocs" : ""),
            printable_within(culprit->name, NAME_WIDTH));
    if (culprit->note)
        print_styled(output, STYLE_DIM, "  %s", printable_within(culprit->note, NAME_WIDTH));
    fputc('\n', output->stream);
}

static void print_finding(const struct output *output, const struct check *check,
                          const struct finding *finding) {
    static const char *const marks[] = {"ok", "OVER", "UNKNOWN"};
    static const enum style styles[] = {STYLE_SHRANK, STYLE_GREW, STYLE_WARNING};
    const struct budget *budget = finding->budget;
    print_styled(output, styles[finding->verdict], "%-8s", marks[finding->verdict]);
    fprintf(output->stream, "%s%s%s: ", budget_kinds[budget->gauge].word, budget->name ? " " : "",
            budget->name ? printable_within(budget->name, NAME_WIDTH) : "");
    if (finding->why)
        fputs(printable(finding->why), output->stream);
    else
        print_comparison(output->stream, check, finding);
    if (finding->verdict != VERDICT_WITHIN && *budget->origin != '-')
        print_styled(output, STYLE_DIM, "  [%s]", printable(budget->origin));
    fputc('\n', output->stream);
    array_each (culprit, &finding->culprits) print_culprit(output, culprit);
}

void print_check(const struct output *output, const struct check *check) {
    size_t counts[VERDICT_UNKNOWN + 1] = {0};
    array_each (finding, &check->findings) {
        print_finding(output, check, finding);
        counts[finding->verdict]++;
    }
    print_other_runs(output, &check->trace->subject);
    print_limits(output, &check->limits, LIMITS_SHOWN);
    print_styled(output, STYLE_BOLD, "%zu within, %zu over, %zu unknown", counts[VERDICT_WITHIN],
                 counts[VERDICT_OVER], counts[VERDICT_UNKNOWN]);
    const struct subject *subject = &check->trace->subject;
    if (subject->selected > 1)
        fprintf(output->stream, ": %zu processes in %s\n", check->trace->processes,
                printable(subject->folder));
    else
        fprintf(output->stream, ": %s\n", printable(subject->profile->trace.path));
}

/* A check's findings as text and as JSON. docs/budgets.md lists the keys. */
#include <math.h>

#include "report/check/check.h"
#include "report/render/json.h"
#include "report/render/render.h"
#include "report/render/tables.h"

enum { NAME_WIDTH = 80, LIMITS_SHOWN = 4 };

static const char *const verdict_words[] = {
    [VERDICT_WITHIN] = "within", [VERDICT_OVER] = "over", [VERDICT_UNKNOWN] = "unknown"};
static const char *const unit_words[] = {[UNIT_BYTES] = "bytes",
                                         [UNIT_COUNT] = "allocs",
                                         [UNIT_NS] = "ns",
                                         [UNIT_INSTRUCTIONS] = "instructions"};

static void print_comparison(FILE *stream, const struct finding *finding) {
    const struct figure *figure = &finding->figure;
    const struct amount *amount = &finding->budget->amount;
    /* "64.0 MB, budget 64.0 MB" would not say why it failed. */
    bool exact =
        finding->verdict == VERDICT_OVER && amount_text(figure->value, figure->unit, false) ==
                                                amount_text(finding->allowed, figure->unit, false);
    fprintf(stream, "%s%s%s, budget %s", figure->estimate ? "about " : "",
            amount_text(figure->value, figure->unit, exact), figure->context ? figure->context : "",
            amount_text(finding->allowed, figure->unit, exact));
    if (amount->relative)
        fprintf(stream, " (baseline %s %c %s)",
                amount_text(finding->baseline.value, figure->unit, exact),
                amount->value < 0 ? '-' : '+',
                amount->percent ? name_printf("%Lg%%", fabsl(amount->value))
                                : amount_text(fabsl(amount->value), figure->unit, false));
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

static void print_finding(const struct output *output, const struct finding *finding) {
    static const char *const marks[] = {"ok", "OVER", "UNKNOWN"};
    static const enum style styles[] = {STYLE_SHRANK, STYLE_GREW, STYLE_WARNING};
    const struct budget *budget = finding->budget;
    print_styled(output, styles[finding->verdict], "%-8s", marks[finding->verdict]);
    fprintf(output->stream, "%s%s%s: ", budget_kinds[budget->gauge].word, budget->name ? " " : "",
            budget->name ? printable_within(budget->name, NAME_WIDTH) : "");
    if (finding->why)
        fputs(printable(finding->why), output->stream);
    else
        print_comparison(output->stream, finding);
    if (finding->verdict != VERDICT_WITHIN && *budget->origin != '-')
        print_styled(output, STYLE_DIM, "  [%s]", printable(budget->origin));
    fputc('\n', output->stream);
    array_each (culprit, &finding->culprits) print_culprit(output, culprit);
}

void print_check(const struct output *output, const struct check *check) {
    size_t counts[COUNT_OF(verdict_words)] = {0};
    array_each (finding, &check->findings) {
        print_finding(output, finding);
        counts[finding->verdict]++;
    }
    print_choice(output, &check->trace->subject);
    print_limits(output, &check->limits, LIMITS_SHOWN);
    print_styled(output, STYLE_BOLD, "%zu within, %zu over, %zu unknown", counts[VERDICT_WITHIN],
                 counts[VERDICT_OVER], counts[VERDICT_UNKNOWN]);
    fprintf(output->stream, ": %s\n", printable(check->trace->subject.profile->trace.path));
}

static json_t *number_json(long double value) {
    return value == floorl(value) && fabsl(value) < 0x1p63L ? json_integer((json_int_t)value)
                                                            : json_real((double)value);
}

static json_t *finding_json(const struct finding *finding) {
    const struct budget *budget = finding->budget;
    json_t *object =
        json_pack("{ss so* so ss}", "kind", budget_kinds[budget->gauge].word, "name",
                  budget->name ? text_json(budget->name) : NULL, "origin",
                  text_json(budget->origin), "verdict", verdict_words[finding->verdict]);
    if (finding->why) {
        json_object_set_new(object, "reason", text_json(finding->why));
        return object;
    }
    json_t *causes = json_array();
    array_each (culprit, &finding->culprits)
        json_array_append_new(causes,
                              json_pack("{so so* sI ss sb}", "name", text_json(culprit->name),
                                        "where", culprit->note ? text_json(culprit->note) : NULL,
                                        "value", (json_int_t)culprit->value, "unit",
                                        unit_words[culprit->unit], "change", culprit->change));
    json_object_update_new(
        object,
        json_pack("{ss so so so* sb so}", "unit", unit_words[finding->figure.unit], "value",
                  number_json(finding->figure.value), "budget", number_json(finding->allowed),
                  "baseline", budget->amount.relative ? number_json(finding->baseline.value) : NULL,
                  "estimate", finding->figure.estimate, "causes", causes));
    return object;
}

void write_check_json(FILE *stream, const struct check *check) {
    json_t *budgets = json_array();
    array_each (finding, &check->findings) json_array_append_new(budgets, finding_json(finding));
    write_value(stream, json_pack("{ss so so so}", "verdict", verdict_words[check->verdict],
                                  "process", trace_json(&check->trace->subject.profile->trace),
                                  "budgets", budgets, "limits", limits_json(&check->limits)));
    fputc('\n', stream);
}

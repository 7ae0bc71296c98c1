#include "report/answers/check/check.h"

#include <math.h>

bool evidence_open(struct evidence *evidence, const struct selection *selection,
                   const struct question *question, struct failure *failure) {
    *evidence = (struct evidence){0};
    struct question of_tags = {.from = SEQ_DEFAULT, .to = question->to};
    if (!subject_open(&evidence->subject, selection, failure) ||
        !summary_make(&evidence->summary, &evidence->subject, &of_tags, failure))
        return false;
    const struct trace *trace = &evidence->subject.profile->trace;
    const struct difference *usual = &evidence->summary.change;
    bool chosen = question->from != SEQ_DEFAULT;
    evidence->from = chosen ? find_snapshot(trace, question->from, failure) : usual->from.snapshot;
    evidence->to = chosen ? evidence->summary.moment.snapshot : usual->to.snapshot;
    return evidence->from != NULL;
}

void evidence_close(struct evidence *evidence) {
    summary_free(&evidence->summary);
    subject_free(&evidence->subject);
}

/* Sets what is allowed, or gives the reason that it can't. A tag that is new had nothing. */
static const char *allow_from_baseline(const struct check *check, struct finding *finding) {
    const struct amount *amount = &finding->budget->amount;
    struct figure *baseline = &finding->baseline;
    *baseline = figure_of(check->baseline, finding->budget);
    if (baseline->absent) *baseline = (struct figure){.unit = finding->figure.unit};
    const char *why = baseline->unknown ? baseline->unknown
                                        : doubt_about(check->baseline, finding->budget, baseline);
    if (why) return name_printf("baseline: %s", why);
    enum cost_unit before = check->baseline->summary.timing.cost,
                   now = check->trace->summary.timing.cost;
    if (baseline->unit != finding->figure.unit ||
        (baseline->entry && entry_is_scope(baseline->entry) && before != now))
        return name_printf("the baseline's costs are `%s`, and the trace's `%s`",
                           cost_unit_names[before], cost_unit_names[now]);
    finding->allowed =
        baseline->value +
        (amount->percent ? fabsl(baseline->value) * amount->value / 100 : amount->value);
    return NULL;
}

/* Gives the reason if there is no verdict. */
static const char *judge(const struct check *check, struct finding *finding) {
    const struct budget *budget = finding->budget;
    const struct figure *figure = &finding->figure;
    finding->figure = figure_of(check->trace, budget);
    const char *doubt = doubt_about(check->trace, budget, figure);
    if (figure->unknown) return doubt ? doubt : figure->unknown;
    if (!budget->amount.percent && budget->amount.unit != figure->unit)
        return figure->unit == UNIT_NS ? "the budget is in instructions, but the trace has times"
                                       : "the budget is a time, but the trace has instructions";
    finding->allowed = budget->amount.value;
    const char *why = budget->amount.relative ? allow_from_baseline(check, finding) : NULL;
    if (why) return why;
    if (figure->value > finding->allowed) {
        finding->verdict = VERDICT_OVER;
        find_culprits(check, finding);
        return NULL;
    }
    if (figure->estimate && figure->unit == UNIT_COUNT)
        return "the run was sampled, so its allocations were not all counted";
    /* The error from threads is the same in the baseline, so it cancels out. Sampling errors add.
     */
    long double error = budget->amount.relative && !figure->estimate ? 0 : figure->error;
    if (finding->baseline.estimate) error += finding->baseline.error;
    if (figure->value + error > finding->allowed)
        return name_printf("%s is too near the budget: %s, it may be %s more",
                           amount_text(figure->value, figure->unit, false),
                           figure->estimate || finding->baseline.estimate ? "as an estimate"
                                                                          : "with several threads",
                           amount_text(error, figure->unit, false));
    return doubt;
}

void check_judge(struct check *check, const struct budgets *budgets) {
    array_each (budget, budgets) {
        struct finding *finding = array_add(&check->findings);
        finding->budget = budget;
        finding->why = judge(check, finding);
        if (finding->why) finding->verdict = VERDICT_UNKNOWN;
        if (finding->verdict > check->verdict) check->verdict = finding->verdict;
    }
    limits_merge(&check->limits, summary_limits(&check->trace->summary));
    if (!check->baseline) return;
    array_each (limit, summary_limits(&check->baseline->summary)) {
        bool shared = false;
        array_each (known, &check->limits)
            shared |= known->code == limit->code && known->text == limit->text;
        if (!shared) limits_merge_as(&check->limits, &(struct limits){limit, 1, 1}, "baseline");
    }
}

void check_free(struct check *check) {
    array_each (finding, &check->findings) free(finding->culprits.rows);
    free(check->findings.rows);
    free(check->limits.rows);
}

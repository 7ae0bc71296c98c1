#include "report/answers/check/check.h"

#include <math.h>

static int likeness(const struct figure *a, const struct figure *b) {
    if (!a->member || !b->member || a->member->header.program != b->member->header.program)
        return 0;
    return 1 + (a->member->header.forked == b->member->header.forked);
}

/* The largest figure among the baseline's processes that are most like the figure's own, so that a
 * worker is not held to its master's size. A tag that is new had nothing. */
static struct figure counterpart(const struct figures *baseline, const struct figure *figure) {
    const struct figure *best = NULL;
    array_each (other, baseline)
        if (!best || (ORDER(likeness(figure, other), likeness(figure, best))
                          ?: ORDER(!other->absent, !best->absent)
                             ?: ORDER(other->value, best->value)) > 0)
            best = other;
    return best ? *best : (struct figure){.unit = figure->unit};
}

static long double changed_by(long double value, const struct amount *amount) {
    return value + (amount->percent ? fabsl(value) * amount->value / 100 : amount->value);
}

/* Sets what is allowed, or gives the reason that it can't. */
static const char *allow_from_baseline(const struct check *check, const struct figures *figures,
                                       struct finding *finding, struct range *allowed) {
    const struct amount *amount = &finding->budget->amount;
    const struct figure *baseline = &finding->baseline;
    finding->baseline = counterpart(figures, &finding->figure);
    const char *why = baseline->may_be_more ?: baseline->may_be_less;
    if (!why && !figures->untagged) why = figures->absent;
    if (why) return name_printf("baseline: %s", why);
    enum cost_unit before = check->baseline->timing.cost, now = check->trace->timing.cost;
    if (baseline->unit != finding->figure.unit ||
        (baseline->entry && entry_is_scope(baseline->entry) && before != now))
        return name_printf("the baseline's costs are `%s`, and the trace's `%s`",
                           cost_unit_names[before], cost_unit_names[now]);
    finding->allowed = changed_by(baseline->value, amount);
    *allowed = (struct range){changed_by(baseline->range.least, amount),
                              changed_by(baseline->range.most, amount)};
    return NULL;
}

static const char *range_text(struct range range, enum unit unit) {
    const char *least = amount_text(range.least, unit, false);
    if (range.least == range.most) return least;
    bool exact = least == amount_text(range.most, unit, false);
    return name_printf("from %s to %s", amount_text(range.least, unit, exact),
                       amount_text(range.most, unit, exact));
}

static const char *describe_overlap(const struct check *check, const struct finding *finding,
                                    struct range truth, struct range allowed) {
    const struct figure *figure = &finding->figure;
    const struct member *member = finding_process(check, finding);
    return name_printf("%s%s, it is %s, and the budget is %s",
                       member ? name_printf("%.40s (pid %lld): ", member->header.program,
                                            (long long)member->header.pid)
                              : "",
                       figure->margin
                           ?: name_printf("with the baseline %s", finding->baseline.margin),
                       range_text(truth, figure->unit), range_text(allowed, figure->unit));
}

/* Gives the reason if there is no verdict. */
static const char *judge(const struct check *check, const struct figures *baseline,
                         struct finding *finding) {
    const struct amount *amount = &finding->budget->amount;
    const struct figure *figure = &finding->figure;
    if (!amount->percent && amount->unit != figure->unit)
        return figure->unit == UNIT_NS ? "the budget is in instructions, but the trace has times"
                                       : "the budget is a time, but the trace has instructions";
    finding->allowed = amount->value;
    struct range allowed = {amount->value, amount->value};
    const char *why = baseline ? allow_from_baseline(check, baseline, finding, &allowed) : NULL;
    if (why) return why;

    struct range truth = {
        figure->range.least - fmaxl(0, figure->slack_below - finding->baseline.slack_below),
        figure->range.most + fmaxl(0, figure->slack_above - finding->baseline.slack_above)};
    if (figure->absent && !figure->margin) return figure->may_be_more;
    if (truth.least > allowed.most && !figure->absent) {
        finding->verdict = VERDICT_OVER;
        return figure->may_be_less;
    }
    if (figure->may_be_more || truth.most <= allowed.least) return figure->may_be_more;
    return describe_overlap(check, finding, truth, allowed);
}

/* One process that is certainly over settles the budget, whatever is unknown of the others. */
static bool is_graver(const struct finding *a, const struct finding *b) {
    static const int gravity[] = {[VERDICT_WITHIN] = 0, [VERDICT_UNKNOWN] = 1, [VERDICT_OVER] = 2};
    return (ORDER(gravity[a->verdict], gravity[b->verdict])
                ?: ORDER(!a->figure.absent, !b->figure.absent)
                   ?: ORDER(a->figure.value - a->allowed, b->figure.value - b->allowed)) > 0;
}

static struct finding judge_budget(const struct check *check, const struct budget *budget,
                                   size_t index) {
    const struct figures *figures = &check->trace->figures[index];
    struct finding gravest = {.budget = budget};
    if (figures->absent) {
        array_each (figure, figures) gravest.why = gravest.why ?: figure->may_be_more;
        gravest.why = gravest.why ?: figures->absent;
        gravest.verdict = VERDICT_UNKNOWN;
        return gravest;
    }
    size_t over = 0;
    array_each (figure, figures) {
        struct finding finding = {.budget = budget, .figure = *figure};
        finding.why = judge(
            check, budget->amount.relative ? &check->baseline->figures[index] : NULL, &finding);
        if (finding.why) finding.verdict = VERDICT_UNKNOWN;
        over += finding.verdict == VERDICT_OVER;
        if (figure == figures->rows || is_graver(&finding, &gravest)) gravest = finding;
    }
    gravest.processes_over = over;
    return gravest;
}

const struct member *finding_process(const struct check *check, const struct finding *finding) {
    bool of_one = check->trace->subject.selected > 1 && gauge_is_of_each(finding->budget->gauge);
    return of_one ? finding->figure.member : NULL;
}

void check_judge(struct check *check, const struct budgets *budgets) {
    limits_merge(&check->limits, &check->trace->limits);
    for (size_t i = 0; i < budgets->count; i++) {
        struct finding *finding = array_add(&check->findings);
        *finding = judge_budget(check, &budgets->rows[i], i);
        if (finding->verdict == VERDICT_OVER) find_culprits(check, finding);
        if (finding->verdict > check->verdict) check->verdict = finding->verdict;
    }
    if (!check->baseline) return;
    array_each (limit, &check->baseline->limits) {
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

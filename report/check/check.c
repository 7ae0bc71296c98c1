#include "report/check/check.h"

#include <math.h>
#include <string.h>

enum doubt { DOUBT_ALL, DOUBT_HEAP, DOUBT_TAGS };

/* With one of these limits a figure may be lower than the truth, so being under proves nothing. */
static const struct {
    const char *code;
    enum doubt doubt;
} doubts[] = {
    {"trace_unfinished", DOUBT_ALL}, {"trace_truncated", DOUBT_ALL},   {"trace_damaged", DOUBT_ALL},
    {"trace_unreadable", DOUBT_ALL}, {"ledger_unreadable", DOUBT_ALL}, {"ledger_full", DOUBT_ALL},
    {"uncounted", DOUBT_HEAP},       {"own_allocator", DOUBT_HEAP},    {"rows_missing", DOUBT_TAGS},
    {"tags_full", DOUBT_TAGS},       {"tags_deep", DOUBT_TAGS},        {"stacks_full", DOUBT_TAGS},
    {"symbols_unread", DOUBT_TAGS},  {"no_unwinder", DOUBT_TAGS},      {"deep_bound", DOUBT_HEAP},
    {"other_namespace", DOUBT_HEAP},
};

bool evidence_open(struct evidence *evidence, const struct selection *selection,
                   const struct question *question, struct failure *failure) {
    *evidence = (struct evidence){0};
    struct question of_tags = {.from = SEQ_DEFAULT, .to = question->to, .wanted[BY_TAG] = true};
    if (!subject_open(&evidence->subject, selection, failure) ||
        !summary_make(&evidence->summary, &evidence->subject, &of_tags, failure))
        return false;
    const struct trace *trace = &evidence->subject.profile->trace;
    evidence->ready = true;
    const struct difference *usual = &evidence->summary.growth;
    bool chosen = question->from != SEQ_DEFAULT;
    evidence->from = chosen ? find_snapshot(trace, question->from, failure) : usual->from.snapshot;
    evidence->to = chosen ? evidence->summary.moment.snapshot : usual->to.snapshot;
    return evidence->from != NULL;
}

void evidence_close(struct evidence *evidence) {
    if (evidence->ready) summary_free(&evidence->summary);
    subject_free(&evidence->subject);
}

static const char *doubt_about(const struct evidence *evidence, const struct budget *budget) {
    enum doubt reach = budget->gauge > GAUGE_REQUEST_ALLOCS ? DOUBT_ALL
                       : budget->name                       ? DOUBT_TAGS
                                                            : DOUBT_HEAP;
    array_each (limit, &evidence->summary.limits)
        for (size_t i = 0; i < COUNT_OF(doubts); i++)
            if (doubts[i].doubt <= reach && strcmp(doubts[i].code, limit->code) == 0)
                return limit->text;
    return NULL;
}

/* Sets what is allowed, or gives the reason that it can't. A tag that is new had nothing. */
static const char *allow_from_baseline(const struct check *check, struct finding *finding) {
    const struct amount *amount = &finding->budget->amount;
    struct figure *baseline = &finding->baseline;
    *baseline = figure_of(check->baseline, finding->budget);
    if (baseline->absent) *baseline = (struct figure){.unit = finding->figure.unit};
    const char *why =
        baseline->unknown ? baseline->unknown : doubt_about(check->baseline, finding->budget);
    if (why) return name_printf("baseline: %s", why);
    const char *cost = check->baseline->summary.timing.cost;
    if (baseline->unit != finding->figure.unit ||
        (baseline->entry && !*baseline->entry->class_name &&
         strcmp(cost, check->trace->summary.timing.cost) != 0))
        return name_printf("the baseline's costs are `%s`, and the trace's `%s`", cost,
                           check->trace->summary.timing.cost);
    finding->allowed =
        baseline->value +
        (amount->percent ? fabsl(baseline->value) * amount->value / 100 : amount->value);
    return NULL;
}

/* Gives the reason if there is no verdict. */
static const char *judge(const struct check *check, struct finding *finding) {
    const struct budget *budget = finding->budget;
    const struct figure *figure = &finding->figure;
    const char *doubt = doubt_about(check->trace, budget);
    finding->figure = figure_of(check->trace, budget);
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
    /* A baseline's peak errs as the trace's does, but two samplings err apart. */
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
    limits_merge(&check->limits, &check->trace->summary.limits);
    moment_limits(&check->trace->summary.moment, &check->limits);
    if (!check->baseline) return;
    array_each (limit, &check->baseline->summary.limits) {
        bool shared = false;
        array_each (known, &check->limits) shared |= known->code == limit->code;
        if (!shared) limits_add(&check->limits, limit->code, "baseline: %s", limit->text);
    }
}

void check_free(struct check *check) {
    array_each (finding, &check->findings) free(finding->culprits.rows);
    free(check->findings.rows);
    free(check->limits.rows);
}



#include "report/base/progress.h"
#include "report/commands/inquiry.h"
#include "report/json/json.h"

static int status;

struct options {
    struct inquiry inquiry; /* first, for the flags that `diff` has too */
    struct budgets budgets;
    const char *baseline;
};

static bool take_budget(void *options, const struct flag *flag, const char *value,
                        struct failure *failure) {
    return budgets_add(&((struct options *)options)->budgets, name_printf("--%s", flag->name),
                       flag->name, value, failure);
}

static bool take_file(void *options, const struct flag *flag __attribute__((unused)),
                      const char *value, struct failure *failure) {
    return budgets_add_file(&((struct options *)options)->budgets, value, failure);
}

static const struct flag *flag_at(size_t index) {
    static const struct flag others[] = {
        {"budgets", "FILE", "budgets, one a line: `live image=16MB`", .take = take_file},
        {"baseline", "TRACE", "what amounts such as +5% and +1MB are added to", take_text,
         INTO(baseline)},
        {"from", "SNAPSHOT", "the number or label that growth starts from", TAKE_FROM},
        {"to", "SNAPSHOT", "the number or label to judge at (the last)", TAKE_TO},
        {"rules", "FILE", "tag afresh with these rules", .take = take_rules},
        {"pid", "PID", "only this process of a folder", .take = take_pid},
        PROGRAM_FLAG,
        {"json", NULL, "print one JSON object", TAKE_JSON},
    };
    static struct flag kinds[GAUGE_COUNT];
    if (index >= GAUGE_COUNT)
        return index - GAUGE_COUNT < COUNT_OF(others) ? &others[index - GAUGE_COUNT] : NULL;
    const struct budget_kind *kind = &budget_kinds[index];
    kinds[index] = (struct flag){kind->word, kind->argument, kind->help, .take = take_budget};
    return &kinds[index];
}

static bool is_complete(const struct options *options, struct failure *failure) {
    if (!options->budgets.count)
        return fail(failure, "check needs a budget, such as --peak 64MB or --budgets FILE");
    bool relative = false;
    array_each (budget, &options->budgets) {
        relative |= budget->amount.relative;
        if (relative && !options->baseline)
            return fail(failure, "%s: an amount with +, - or %% is a change, and needs --baseline",
                        budget->origin);
    }
    return relative || !options->baseline ||
           fail(failure, "no budget uses --baseline; give one as a change, such as --peak +5%%");
}

static bool run(void *context, char **operands, struct failure *failure) {
    struct options *options = context;
    options->inquiry.selection.target = operands[0];
    struct evidence trace = {0};
    struct evidence baseline = {0};
    const struct inquiry *inquiry = &options->inquiry;
    struct selection earlier = {.target = options->baseline,
                                .program = inquiry->selection.program,
                                .rules = inquiry->selection.rules};
    const struct budgets *budgets = &options->budgets;
    bool good = is_complete(options, failure) &&
                evidence_open(&trace, &inquiry->selection, &inquiry->question, budgets, failure) &&
                (!options->baseline ||
                 evidence_open(&baseline, &earlier, &inquiry->question, budgets, failure));
    if (good) {
        struct check check = {.trace = &trace, .baseline = options->baseline ? &baseline : NULL};
        check_judge(&check, budgets);
        progress_clear();
        struct output output = output_to(stdout);
        if (inquiry->json) {
            write_value(stdout, check_json(&check));
            putchar('\n');
        } else {
            print_check(&output, &check);
        }
        status = (int)check.verdict;
        fflush(stdout);
        /* As with any exit 2, the cause is on stderr. */
        for (const struct finding *first = check.findings.rows; status == VERDICT_UNKNOWN; first++)
            if (first->why) {
                complain("can't tell: %s: %s", first->budget->origin, first->why);
                break;
            }
        check_free(&check);
    }
    evidence_close(&baseline);
    evidence_close(&trace);
    return good;
}

const struct command check_command = {
    .name = "check",
    .operands = "TRACE",
    .summary = "Holds a run to budgets: exit 0 within, 1 over, 2 can't tell.",
    .details = "\n" TRACE_HELP
               "Sizes and counts are judged in each process, and times and means over all of "
               "them.\nEach budget may be repeated. A COST is a time, or `2M instructions`.\n",
    .examples = "  heaptag check heaptag.out --peak 64MB --live image=0 --frame-p99 16.7ms\n"
                "  heaptag check heaptag.out --budgets ci.budget\n"
                "  heaptag check branch.out --baseline main.out --peak +5% --entry login=+10%\n",
    .flag = flag_at,
    .operands_min = 1,
    .operands_max = 1,
    .options = &(struct options){.inquiry = INQUIRY_DEFAULT},
    .finds_names = true,
    .run = run,
    .status = &status,
};

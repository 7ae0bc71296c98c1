#include "report/json/leaks.h"
#include "report/base/progress.h"
#include "report/commands/inquiry.h"
#include "report/scan/scan.h"
#include "report/text/leaks.h"
#include "tagger/rules/quantity.h"

struct options {
    struct inquiry inquiry; /* first, for the options that it shares */
    struct scan_request request;
    bool stored, stacks;
};

static bool take_pause(void *field, const struct flag *flag, const char *value,
                       struct failure *failure) {
    int64_t ns = quantity_whole(value, UNIT_NS);
    *(int64_t *)field = ns / 1000;
    return ns > 0 || refuse(flag, "a time with its unit, such as 200ms or 5s", value, failure);
}

static const struct flag *flag_at(size_t index) {
    static const struct flag flags[] = {
        {"stored", NULL, "make no new scan, and show the last", take_switch, INTO(stored)},
        {"label", "NAME", "what --from and --to call the new scan", take_text, INTO(request.label)},
        {"from", "SNAPSHOT", "the scan to compare with (the one before)", TAKE_FROM},
        {"to", "SNAPSHOT", "show that scan, and make no new one", TAKE_TO},
        {"pause", "TIME", "refuse if a process would pause longer (1s)", take_pause,
         INTO(request.pause_us)},
        {"stacks", NULL, "show the whole stacks of the lost sites", take_switch, INTO(stacks)},
        {"rules", "FILE", "more `suppress` and `wrapper` rules", .take = take_rules},
        {"pid", "PID", "only this process, and none of its descendants", .take = take_pid},
        PROGRAM_FLAG,
        WHOLE_NAMES_FLAG,
        {"top", "N|all", "rows in each table", .take = take_top},
        {"json", NULL, "print one JSON object with every row", TAKE_JSON},
    };
    return index < COUNT_OF(flags) ? &flags[index] : NULL;
}

static void print(const struct inquiry *inquiry, const struct leaks *leaks) {
    progress_clear();
    struct output output = output_to(stdout);
    output.whole_names = inquiry->view.whole_names;
    if (!inquiry->json) return print_leaks(&output, leaks, inquiry->view.top);
    write_value(stdout, leaks_json(leaks, SIZE_MAX));
    putchar('\n');
}

static bool run(void *context, char **operands, struct failure *failure) {
    struct options *options = context;
    struct inquiry *inquiry = &options->inquiry;
    inquiry->selection.target = operands[0];
    bool stored =
        options->stored || inquiry->question.to != SEQ_DEFAULT || inquiry->question.to_label;
    struct subject subject;
    struct scan_outcome outcome = {0};
    struct leaks leaks = {.with_stacks = options->stacks};
    bool good = subject_open(&subject, &inquiry->selection, failure) &&
                (stored || scan_running(&outcome, &subject, &inquiry->selection, &options->request,
                                        failure)) &&
                leaks_make(&leaks, &subject, &inquiry->question, failure);
    if (good) print(inquiry, &leaks);
    array_each (refusal, &outcome.refusals)
        if (good) complain("%s", *refusal);
    if (good && outcome.refusals.count)
        good =
            fail(failure, "no new scan was made of %s", format_processes(outcome.refusals.count));
    leaks_free(&leaks);
    scan_outcome_free(&outcome);
    subject_free(&subject);
    return good;
}

const struct command leaks_command = {
    .name = "leaks",
    .operands = "TRACE",
    .summary = "Says which memory is lost, and who holds the rest.",
    .details =
        "\nIt scans each running process now, pausing it briefly, which takes the right to trace\n"
        "it. Of one that has ended, it shows the last scan: `run --leaks 1` scans at "
        "exit.\n\n" TRACE_HELP,
    .examples = "  heaptag leaks $(pidof redis-server)\n"
                "  heaptag leaks heaptag.out --json\n"
                "  heaptag leaks heaptag.out --label before\n"
                "  heaptag leaks heaptag.out --from before\n",
    .flag = flag_at,
    .operands_min = 1,
    .operands_max = 1,
    .options = &(struct options){.inquiry = INQUIRY_DEFAULT, .request = SCAN_REQUEST_DEFAULT},
    .finds_names = true,
    .run = run,
};

#include "report/base/progress.h"
#include "report/commands/inquiry.h"
#include "report/json/json.h"

static const struct flag *flag_at(size_t index) {
    static const struct flag flags[] = {
        {"from", "SNAPSHOT", "the number or label to start from (0; with two traces, the last)",
         TAKE_FROM},
        {"to", "SNAPSHOT", "the number or label to end at (the last)", TAKE_TO},
        {"at", "peak", "compare what was held at the peak", .take = take_at},
        {"by", "WHAT", "one table: tag, thread, site, stack or process", .take = take_by},
        {"mappings", NULL, "tables of the program's own mmap calls, not of the heap", take_switch,
         offsetof(struct inquiry, view.mappings)},
        {"rules", "FILE", "tag afresh with these rules", .take = take_rules},
        {"pid", "PID", "the process of a folder to compare", .take = take_pid},
        PROGRAM_FLAG,
        SORT_FLAG,
        WHOLE_NAMES_FLAG,
        {"top", "N|all", "rows in each table", .take = take_top},
        {"json", NULL, "print one JSON object with every row", TAKE_JSON},
    };
    return index < COUNT_OF(flags) ? &flags[index] : NULL;
}

static bool print(const struct inquiry *inquiry, struct subject *from, struct subject *to,
                  struct failure *failure) {
    struct difference merged, leads;
    if (!difference_merge(&merged, from, to, &inquiry->question, failure)) return false;
    bool good =
        !inquiry->json || difference_of_leads(&leads, from, to, &inquiry->question, failure);
    progress_clear();
    if (!inquiry->json) {
        struct output output = output_to(stdout);
        print_difference(&output, &merged, &inquiry->view);
    } else if (good) {
        write_difference_json(stdout, &leads, from->folder || to->folder ? &merged : NULL);
        difference_free(&leads);
    }
    difference_free(&merged);
    return good;
}

static bool run(void *options, char **targets, struct failure *failure) {
    struct inquiry *inquiry = options;
    if (inquiry->view.entries || (inquiry->view.processes && targets[1]))
        return fail(failure,
                    "diff's --by takes tag, thread, site or stack, or for one run process");
    if (targets[1] && inquiry->selection.pid)
        return fail(failure, "--pid can't pick in two runs; name each process's .jsonl file");
    if (inquiry->view.mappings && (inquiry->question.at_peak || inquiry->view.processes ||
                                   (inquiry->view.only && inquiry->view.grouping != BY_TAG &&
                                    inquiry->view.grouping != BY_SITE)))
        return fail(failure, "with --mappings, --by takes tag or site, and there is no --at peak");
    if (!inquiry_settle(inquiry, failure)) return false;

    struct subject subjects[2] = {0};
    size_t count = targets[1] ? 2 : 1;
    bool good = true;
    for (size_t i = 0; good && i < count; i++) {
        inquiry->selection.target = targets[i];
        good = subject_open(&subjects[i], &inquiry->selection, failure);
    }
    good = good && print(inquiry, &subjects[0], &subjects[count - 1], failure);
    for (size_t i = 0; i < count; i++) subject_free(&subjects[i]);
    return good;
}

const struct command diff_command = {
    .name = "diff",
    .operands = "TRACE [TRACE2]",
    .summary = "Shows what grew or shrank between two snapshots, or two runs.",
    .details =
        "\n" TRACE_HELP "Two runs are matched by the names of tags, threads and functions.\n",
    .examples = "  heaptag diff heaptag.out --from before --to after\n"
                "  heaptag diff $(pidof redis-server) --from 1 --by stack\n"
                "  heaptag diff before.out after.out --at peak\n",
    .flag = flag_at,
    .operands_min = 1,
    .operands_max = 2,
    .options = &(struct inquiry)INQUIRY_DEFAULT,
    .finds_names = true,
    .run = run,
};

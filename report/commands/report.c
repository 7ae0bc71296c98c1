#include <string.h>

#include "report/answers/check/amount.h"
#include "report/base/progress.h"
#include "report/base/replace.h"
#include "report/commands/inquiry.h"
#include "report/json/json.h"
#include "report/page/page.h"

static bool take_last(void *inquiry, const struct flag *flag, const char *value,
                      struct failure *failure) {
    struct amount time;
    if (amount_parse(&time, value, UNIT_NS) || time.unit != UNIT_NS || time.relative ||
        time.value < 1e3L)
        return refuse(flag, "a time with its unit, such as 30s, 10m or 2h", value, failure);
    ((struct inquiry *)inquiry)->question.last_us = (int64_t)(time.value / 1e3L);
    return true;
}

static const struct flag *flag_at(size_t index) {
    static const struct flag flags[] = {
        {"by", "WHAT", "one table: tag, thread, site, stack, entry, request or process",
         .take = take_by},
        {"at", "peak|SNAPSHOT", "rank by bytes at the peak, or describe that number or label",
         .take = take_at},
        {"last", "TIME", "judge growth over that much of the end", .take = take_last},
        {"mappings", NULL, "tables of the program's own mmap calls, not of the heap", take_switch,
         offsetof(struct inquiry, view.mappings)},
        {"rules", "FILE", "tag afresh with these rules", .take = take_rules},
        {"pid", "PID", "the process of a folder to describe", .take = take_pid},
        PROGRAM_FLAG,
        SORT_FLAG,
        WHOLE_NAMES_FLAG,
        {"top", "N|all", "rows in each table", .take = take_top},
        {"json", NULL, "print one JSON object with every row", TAKE_JSON},
        {"html", "FILE", "write a page with charts that works offline; - is stdout", take_output,
         offsetof(struct inquiry, html)},
    };
    return index < COUNT_OF(flags) ? &flags[index] : NULL;
}

static bool write_page(struct summary *summary, const char *path, struct failure *failure) {
    bool to_file = strcmp(path, "-") != 0;
    struct replacement file = {.stream = stdout};
    if (to_file && !replacement_open(&file, path, failure)) return false;
    page_write(file.stream, summary);
    progress_clear();
    return !to_file || replacement_close(&file, true, failure);
}

static bool is_sound(const struct inquiry *inquiry, struct failure *failure) {
    const struct view *view = &inquiry->view;
    if (inquiry->html &&
        (inquiry->json || view->only || view->processes || view->mappings || view->top))
        return fail(
            failure,
            "--html has every table and row, so it takes no --json, --by, --mappings or --top");
    if (view->mappings &&
        (view->processes || view->entries || (view->only && view->grouping == BY_THREAD)))
        return fail(failure, "with --mappings, --by takes tag, site or stack");
    return !inquiry->html || page_available(failure);
}

static bool show(FILE *stream, const struct inquiry *inquiry, struct subject *subject,
                 struct failure *failure) {
    if (inquiry->view.processes && !subject->folder)
        return fail(failure, "%s is one process; --by process takes a folder",
                    inquiry->selection.target);
    /* JSON describes one process at its top, and has all of them under `merged`. */
    struct summary merged = {0}, lead = {0};
    const struct question *question = &inquiry->question;
    bool with_merged =
        inquiry->json ? subject->folder != NULL : !inquiry->html || subject->selected > 1;
    if (with_merged && !summary_merge(&merged, subject, question, failure)) return false;
    bool with_lead = inquiry->json || !with_merged;
    bool good = !with_lead || summary_make(&lead, subject, question, failure);
    progress_clear();
    struct output output = output_to(stream);
    if (good && inquiry->html)
        good = write_page(with_lead ? &lead : &merged, inquiry->html, failure);
    else if (good && inquiry->json)
        write_summary_json(stream, &lead, with_merged ? &merged : NULL);
    else if (good)
        print_summary(&output, &merged, &inquiry->view);
    summary_free(&lead);
    summary_free(&merged);
    return good;
}

bool report_print(FILE *stream, struct inquiry *inquiry, struct failure *failure) {
    if (!inquiry_settle(inquiry, failure)) return false;
    /* The page sums its own tables from the shares. */
    if (inquiry->html) inquiry->question.tables = KEY(BY_THREAD);
    struct subject subject = {0};
    bool good = is_sound(inquiry, failure) &&
                subject_open(&subject, &inquiry->selection, failure) &&
                show(stream, inquiry, &subject, failure);
    subject_free(&subject);
    return good;
}

static bool run(void *context, char **operands, struct failure *failure) {
    struct inquiry *inquiry = context;
    inquiry->selection.target = operands[0];
    return report_print(stdout, inquiry, failure);
}

const struct command report_command = {
    .name = "report",
    .operands = "TRACE",
    .summary = "Shows what holds the heap, by tag, thread and call site.",
    .details = "\n" TRACE_HELP,
    .examples = "  heaptag report heaptag.out\n"
                "  heaptag report heaptag.out --at peak --by stack\n"
                "  heaptag report heaptag.out --rules redis.rules\n"
                "  heaptag report heaptag.out --html report.html\n"
                "  heaptag report $(pidof redis-server) --json\n",
    .flag = flag_at,
    .operands_min = 1,
    .operands_max = 1,
    .options = &(struct inquiry)INQUIRY_DEFAULT,
    .finds_names = true,
    .run = run,
};

#include <string.h>

#include "report/base/progress.h"
#include "report/base/replace.h"
#include "report/commands/inquiry.h"
#include "report/page/page.h"

extern const struct command report_command;

static bool take_mappings(void *inquiry, const struct flag *flag __attribute__((unused)),
                          const char *value __attribute__((unused)),
                          struct failure *failure __attribute__((unused))) {
    ((struct inquiry *)inquiry)->view.mappings = true;
    return true;
}

static bool take_html(void *inquiry, const struct flag *flag, const char *value,
                      struct failure *failure) {
    ((struct inquiry *)inquiry)->html = value;
    if (!*value || trace_path_beside(value))
        return refuse(flag, "a file's name that is not a trace's or a ledger's", value, failure);
    return page_available(failure);
}

static const struct flag *flag_at(size_t index) {
    static const struct flag flags[] = {
        {"by", "WHAT", "one table: tag, thread, site, stack, entry or process", take_by},
        {"at", "peak|SEQ", "rank by bytes at the peak, or describe snapshot SEQ", take_at},
        {"mappings", NULL, "tables of the program's own mmap calls, not of the heap",
         take_mappings},
        {"rules", "FILE", "tag afresh with these rules", take_rules},
        {"pid", "PID", "the process of a folder to describe", take_pid},
        {"top", "N|all", "rows in each table", take_top},
        {"json", NULL, "print one JSON object with every row", take_json},
        {"html", "FILE", "write a page with charts that works offline; - is stdout", take_html},
    };
    return index < COUNT_OF(flags) ? &flags[index] : NULL;
}

bool report_print(FILE *stream, struct inquiry *inquiry, struct failure *failure) {
    const struct view *view = &inquiry->view;
    if (view->mappings &&
        (view->processes || view->entries || (view->only && view->grouping == BY_THREAD)))
        return fail(failure, "with --mappings, --by takes tag, site or stack");
    inquiry_choose_tables(inquiry);
    struct subject subject;
    struct summary summary;
    bool good = subject_open(&subject, &inquiry->selection, failure);
    if (good && inquiry->view.processes && !subject.members.count)
        good = fail(failure, "%s is one process; --by process takes a folder",
                    inquiry->selection.target);
    good = good && summary_make(&summary, &subject, &inquiry->question, failure);
    progress_clear();
    if (good) {
        struct output output = output_to(stream);
        if (inquiry->json)
            write_summary_json(stream, &summary, inquiry->question.wanted[BY_STACK]);
        else
            print_summary(&output, &summary, &inquiry->view);
        summary_free(&summary);
    }
    subject_free(&subject);
    return good;
}

static bool write_page(struct summary *summary, const char *path, struct failure *failure) {
    bool to_file = strcmp(path, "-") != 0;
    struct replacement file = {.stream = stdout};
    if (to_file && !replacement_open(&file, path, failure)) return false;
    page_write(file.stream, summary);
    progress_clear();
    return !to_file || replacement_close(&file, true, failure);
}

static bool report_page(struct inquiry *inquiry, struct failure *failure) {
    const struct view *view = &inquiry->view;
    if (inquiry->json || view->only || view->processes || view->mappings || view->top)
        return fail(
            failure,
            "--html has every table and row, so it takes no --json, --by, --mappings or --top");
    inquiry->question.wanted[BY_THREAD] = true;
    struct subject subject;
    struct summary summary;
    bool good = subject_open(&subject, &inquiry->selection, failure) &&
                summary_make(&summary, &subject, &inquiry->question, failure);
    if (good) {
        good = write_page(&summary, inquiry->html, failure);
        summary_free(&summary);
    }
    subject_free(&subject);
    return good;
}

static int run(int count, char **arguments) {
    struct inquiry inquiry = inquiry_default();
    int status;
    char **operands = command_parse(&report_command, count, arguments, &inquiry, &status);
    if (!operands) return status;
    inquiry.selection.target = operands[0];
    struct failure failure;
    bool good =
        inquiry.html ? report_page(&inquiry, &failure) : report_print(stdout, &inquiry, &failure);
    return good ? EXIT_SUCCESS : command_failed(&failure);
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
    .run = run,
};

#include "report/top/top.h"

#include <strings.h>
#include <unistd.h>

#include "report/answers/check/amount.h"
#include "report/commands/inquiry.h"

enum { ROWS_USUAL = 10 };

struct options {
    struct inquiry inquiry; /* first, for --top */
    struct top_options top;
    bool once;
};

static bool take_list(void *options, const struct flag *flag, const char *value,
                      struct failure *failure) {
    struct top_options *top = &((struct options *)options)->top;
    top->one_list = true;
    for (top->outline.list = 0; top->outline.list < LIST_STACKS; top->outline.list++)
        if (strcasecmp(value, list_noun(top->outline.list)) == 0) return true;
    return refuse(flag, "tag, thread, site, entry, process or request", value, failure);
}

static bool take_sort(void *options, const struct flag *flag, const char *value,
                      struct failure *failure) {
    static const char *const words[SORT_BY_NAME + 1][2] = {
        {"live", "cost"},     {"change", "p99"},  {"growth", "growth"},
        {"allocs", "allocs"}, {"bytes", "calls"}, {"name", "name"}};
    size_t *sort = &((struct options *)options)->top.outline.sort;
    for (*sort = 0; *sort < COUNT_OF(words); ++*sort)
        if (strcasecmp(value, words[*sort][0]) == 0 || strcasecmp(value, words[*sort][1]) == 0)
            return true;
    return refuse(flag, "live, change, growth, allocs, bytes, cost, p99, calls or name", value,
                  failure);
}

static bool take_interval(void *options, const struct flag *flag, const char *value,
                          struct failure *failure) {
    struct amount time;
    bool good = !amount_parse(&time, value, UNIT_NS) ||
                !amount_parse(&time, name_printf("%ss", value), UNIT_NS);
    ((struct options *)options)->top.interval_seconds = (double)(time.value / 1e9L);
    return (good && time.unit == UNIT_NS && !time.relative && time.value >= 1e7L &&
            time.value <= 3600e9L) ||
           refuse(flag, "a time from 10ms to 60min", value, failure);
}

static const struct flag *flag_at(size_t index) {
    static const struct flag flags[] = {
        {"once", NULL, "print plain text after one interval; the default without a terminal",
         take_switch, INTO(once)},
        {"interval", "TIME", "between readings (1s)", .take = take_interval},
        {"by", "WHAT", "the list to show: tag, thread, site, entry, process or request",
         .take = take_list},
        {"sort", "COLUMN", "a column's title without its /s, or name", .take = take_sort},
        {"top", "N|all", "with --once, rows in each list (10)", .take = take_top},
        {"pid", "PID", "only this process, and none of its descendants", .take = take_pid},
        PROGRAM_FLAG,
        WHOLE_NAMES_FLAG,
    };
    return index < COUNT_OF(flags) ? &flags[index] : NULL;
}

static bool run(void *context, char **operands, struct failure *failure) {
    struct options *options = context;
    options->inquiry.selection.target = operands[0];
    options->top.rows = options->inquiry.view.top ? options->inquiry.view.top : ROWS_USUAL;
    bool once = options->once || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO);
    struct watch watch = {.selection = options->inquiry.selection};
    struct output output = {.stream = stdout, .whole_names = options->inquiry.view.whole_names};
    bool good =
        watch_read(&watch, failure) && (once ? top_once(&output, &watch, &options->top, failure)
                                             : top_screen(&watch, &options->top, failure));
    watch_free(&watch);
    return good;
}

const struct command top_command = {
    .name = "top",
    .operands = "TRACE",
    .summary = "Shows running processes live: what holds the heap, what grows, what they spend.",
    .details =
        "\nIt reads their ledgers, and sends them nothing. Press ? for the keys.\n\n" TRACE_HELP,
    .examples = "  heaptag top $(pidof redis-server)\n"
                "  heaptag top heaptag.out --by process\n"
                "  heaptag top 4242 --once --by site --sort growth --interval 10s\n",
    .flag = flag_at,
    .operands_min = 1,
    .operands_max = 1,
    .options = &(struct options){.top.interval_seconds = 1},
    .finds_names = true,
    .run = run,
};

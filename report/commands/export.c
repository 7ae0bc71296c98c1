#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "report/base/progress.h"
#include "report/base/replace.h"
#include "report/commands/inquiry.h"
#include "report/export/export.h"
#include "report/text/tables.h"

#define FORMAT_NAMES "pprof, folded, chrome, prometheus or csv"
#define VALUE_NAMES "live, blocks, peak, allocs, bytes or temporary"

struct options {
    struct inquiry inquiry; /* first, for the flags that `report` has too */
    struct export_request request;
    const char *path, *by;
    bool has_value, quiet;
};

static bool take_format(void *options, const struct flag *flag, const char *value,
                        struct failure *failure) {
    return (((struct options *)options)->request.format = format_named(value)) ||
           refuse(flag, FORMAT_NAMES, value, failure);
}

static bool take_value(void *context, const struct flag *flag, const char *value,
                       struct failure *failure) {
    struct options *options = context;
    options->has_value = true;
    for (options->request.value = 0; options->request.value < COUNTER_COUNT;
         options->request.value++)
        if (strcasecmp(value, counters[options->request.value].word) == 0) return true;
    return refuse(flag, VALUE_NAMES, value, failure);
}

static bool take_label(void *options, const struct flag *flag, const char *value,
                       struct failure *failure) {
    static const char *const own[] = {"program", "tag",   "thread", "kind", "name",     "scope",
                                      "clock",   "state", "part",   "code", "quantile", "le"};
    struct export_request *request = &((struct options *)options)->request;
    size_t length = 0;
    while (isalnum((unsigned char)value[length]) || value[length] == '_') length++;
    if (!isalpha((unsigned char)*value) || value[length] != '=' || !value[length + 1])
        return refuse(flag, "NAME=VALUE, with a name of letters, digits and _", value, failure);
    struct label label = {name_printf("%.*s", (int)length, value), name_of(value + length + 1)};
    bool taken = false;
    for (size_t i = 0; i < COUNT_OF(own); i++) taken |= strcmp(label.name, own[i]) == 0;
    array_each (earlier, &request->labels) taken |= earlier->name == label.name;
    if (taken) return fail(failure, "--label: the name `%s` is already in use", label.name);
    if (request->labels.count == LABELS_MAX)
        return fail(failure, "more than %d labels", LABELS_MAX);
    *array_add(&request->labels) = label;
    return true;
}

static const struct flag *flag_at(size_t index) {
    static const struct flag flags[] = {
        {"format", "FORMAT", FORMAT_NAMES, .take = take_format},
        {"output", "FILE", "or -o: replace this file, atomically (standard output)", take_output,
         INTO(path)},
        {"value", "WHAT", "folded, pprof: " VALUE_NAMES, .take = take_value},
        {"by", "WHAT",
         "csv: tag, thread, site, stack, entry or request; folded: tag, thread or program",
         take_text, INTO(by)},
        {"label", "NAME=VALUE", "pprof, prometheus: add this label; may be repeated",
         .take = take_label},
        {"at", "peak|SNAPSHOT", "the same as --value peak, or export that number or label",
         .take = take_at},
        {"rules", "FILE", "tag afresh with these rules", .take = take_rules},
        {"pid", "PID", "only this process of a folder", .take = take_pid},
        PROGRAM_FLAG,
        {"all-runs", NULL, "every run of a folder, not only the newest", take_switch,
         INTO(inquiry.selection.all_runs)},
        {"quiet", NULL, "don't print the limits", take_switch, INTO(quiet)},
    };
    return index < COUNT_OF(flags) ? &flags[index] : NULL;
}

/* Completes the request, and refuses a flag that the format would ignore. */
static bool settle(struct options *options, struct failure *failure) {
    struct export_request *request = &options->request;
    const struct format *format = request->format;
    if (!format) return fail(failure, "export needs --format: " FORMAT_NAMES);
    request->selection = options->inquiry.selection;
    request->seq = options->inquiry.question.to;
    request->label = options->inquiry.question.to_label;
    if (options->inquiry.question.at_peak && !options->has_value)
        request->value = COUNTER_AT_PEAK_BYTES;
    request->by = "";
    for (const char *const *by = format->groupings; options->by && *by; by++)
        if (strcasecmp(*by, options->by) == 0) request->by = *by;

    const char *unused = NULL;
    if (options->by && !*request->by) unused = name_printf("--by %s", options->by);
    if (options->has_value && !format->takes_value) unused = "--value";
    if (request->labels.count && !format->takes_labels) unused = "--label";
    if (format->whole_run && request->selection.rules) unused = "--rules";
    if ((request->seq != SEQ_DEFAULT || request->label) && format->whole_run) unused = "--at";
    if (unused)
        return fail(failure, "the %s format has no use for %s; see `heaptag export --help`",
                    format->name, unused);
    if (options->path && strcmp(options->path, "-") == 0) options->path = NULL;
    return options->path || !format->binary || !isatty(STDOUT_FILENO) ||
           fail(failure, "%s is not text; name a file with -o", format->name);
}

static bool export(struct options *options, struct failure *failure) {
    struct replacement file = {.stream = stdout};
    if (options->path && !replacement_open(&file, options->path, failure)) return false;
    struct limits limits;
    bool good = export_write(file.stream, &options->request, &limits, failure);
    progress_clear();
    if (options->path) good = replacement_close(&file, good, failure);
    struct output errors = output_to(stderr);
    if (good && !options->quiet) print_limits(&errors, &limits, SIZE_MAX);
    free(limits.rows);
    return good;
}

static bool run(void *context, char **operands, struct failure *failure) {
    struct options *options = context;
    options->request.targets = operands;
    return settle(options, failure) && export(options, failure);
}

const struct command export_command = {
    .name = "export",
    .operands = "TRACE...",
    .summary = "Writes pprof, folded stacks, Chrome trace events, Prometheus text or CSV.",
    .details =
        "\nTRACE is a .jsonl file, an output folder, or the pid of a running process. All that\n"
        "are named merge into one export, as do the processes of a folder's newest run.\n",
    .examples = "  heaptag export heaptag.out --format pprof -o heap.pb.gz\n"
                "  heaptag export heaptag.out --format folded --at peak | flamegraph.pl >peak.svg\n"
                "  heaptag export $(pidof nginx) --format prometheus -o textfiles/nginx.prom\n",
    .flag = flag_at,
    .short_flags = "o:",
    .operands_min = 1,
    .operands_max = INT32_MAX,
    .options = &(struct options){.inquiry = INQUIRY_DEFAULT},
    .finds_names = true,
    .run = run,
};

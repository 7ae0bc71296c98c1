#include <string.h>
#include <unistd.h>

#include "report/answers/limits.h"
#include "report/base/progress.h"
#include "report/commands/inquiry.h"
#include "report/json/json.h"

enum { FOLLOW_PAUSE_US = 100000 };

struct options {
    struct inquiry inquiry; /* first, for the options that it shares */
    int64_t since, most;
    int64_t dropped; /* in all, so far */
    bool follow;
};

static const struct flag *flag_at(size_t index) {
    static const struct flag flags[] = {
        {"since", "N", "the first record's number (0)", take_number, INTO(since)},
        {"max", "N", "at most this many records", take_number, INTO(most)},
        {"follow", NULL, "go on until the process ends", take_switch, INTO(follow)},
        {"pid", "PID", "the process of a folder to read", .take = take_pid},
        {"json", NULL, "print one JSON object; with --follow, one a line", TAKE_JSON},
    };
    return index < COUNT_OF(flags) ? &flags[index] : NULL;
}

static void print_text(const struct records *records, const struct limits *limits, int64_t dropped,
                       bool last) {
    struct output output = output_to(stdout);
    array_each (record, records) print_record(&output, record);
    if (last || records->dropped) print_limits(&output, limits, SIZE_MAX);
    if (last) printf("next %lld, dropped %lld\n", (long long)records->next, (long long)dropped);
}

/* Prints what is new, and tells whether to come back for more. */
static bool read_more(struct options *options, struct profile *profile) {
    progress_clear();
    struct records records = records_since(&profile->trace, options->since, options->most);
    struct limits limits = {0};
    records_limits(&limits, profile, &records, options->since);
    options->most -= (int64_t)records.count;
    options->dropped += records.dropped;
    bool last = !options->follow || profile->trace.fate != FATE_RUNNING || !options->most;
    if (!options->inquiry.json) {
        print_text(&records, &limits, options->dropped, last || records.next < options->since);
    } else if (last || records.next != options->since) {
        write_value(stdout, reading_json(&records, &limits));
        putchar('\n');
    }
    options->since = records.next;
    free(limits.rows);
    records_free(&records);
    return fflush(stdout) == 0 && !last;
}

/* By the trace's path, which outlasts the process's pid. */
static bool follow(struct options *options, const char *path, struct failure *failure) {
    for (bool more = true; more;) {
        usleep(FOLLOW_PAUSE_US);
        struct profile *profile = profile_load(path, NULL, failure);
        if (!profile) return false;
        more = read_more(options, profile);
        profile_free(profile);
    }
    return true;
}

static bool run(void *context, char **operands, struct failure *failure) {
    struct options *options = context;
    options->inquiry.selection.target = operands[0];
    struct subject subject;
    bool good = subject_open(&subject, &options->inquiry.selection, failure);
    if (good && subject.by_peak)
        complain("reading pid %lld, which has the largest peak; --pid picks another",
                 (long long)subject.profile->trace.header.pid);
    if (good && read_more(options, subject.profile))
        good = follow(options, subject.profile->trace.path, failure);
    subject_free(&subject);
    return good;
}

const struct command read_command = {
    .name = "read",
    .operands = "TRACE",
    .summary = "Prints frame and request records, from a number on.",
    .details = "\nIt ends with the number to ask for next, and how many records had already left\n"
               "the ring.\n\n" TRACE_HELP,
    .examples = "  heaptag read heaptag.out\n"
                "  heaptag read $(pidof game) --since 600 --max 100 --json\n"
                "  heaptag read $(pidof server) --follow\n",
    .flag = flag_at,
    .operands_min = 1,
    .operands_max = 1,
    .options = &(struct options){.inquiry = INQUIRY_DEFAULT, .most = INT64_MAX},
    .run = run,
};

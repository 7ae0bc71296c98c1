#include <string.h>
#include <unistd.h>

#include "report/base/progress.h"
#include "report/commands/inquiry.h"
#include "report/render/json.h"
#include "report/time/records.h"
#include "report/time/text.h"

extern const struct command read_command;

enum { FOLLOW_PAUSE_US = 100000 };

struct reading {
    struct inquiry inquiry; /* first, for the options that it shares */
    int64_t since, most;
    int64_t dropped; /* in all, so far */
    bool follow;
};

static bool take_since(void *reading, const struct flag *flag, const char *value,
                       struct failure *failure) {
    return parse_number(value, &((struct reading *)reading)->since) ||
           fail(failure, "--%s takes a record's number, from 0, not `%s`", flag->name, value);
}

static bool take_max(void *reading, const struct flag *flag, const char *value,
                     struct failure *failure) {
    return parse_number(value, &((struct reading *)reading)->most) ||
           fail(failure, "--%s takes a number of records, not `%s`", flag->name, value);
}

static bool take_follow(void *reading, const struct flag *flag __attribute__((unused)),
                        const char *value __attribute__((unused)),
                        struct failure *failure __attribute__((unused))) {
    ((struct reading *)reading)->follow = true;
    return true;
}

static const struct flag *flag_at(size_t index) {
    static const struct flag flags[] = {
        {"since", "N", "the first record's number (0)", take_since},
        {"max", "N", "at most this many records", take_max},
        {"follow", NULL, "go on until the process ends", take_follow},
        {"pid", "PID", "the process of a folder to read", take_pid},
        {"json", NULL, "print one JSON object; with --follow, one a line", take_json},
    };
    return index < COUNT_OF(flags) ? &flags[index] : NULL;
}

static void print_answer(const json_t *answer, int64_t dropped, bool last) {
    struct output output = output_to(stdout);
    const json_t *records = json_object_get(answer, "records");
    const json_t *limits = json_object_get(answer, "limits");
    for (size_t i = 0; i < json_array_size(records); i++)
        print_record(&output, json_array_get(records, i));
    if (!last && !integer_at(answer, "dropped")) return;
    for (size_t i = 0; i < json_array_size(limits); i++)
        printf("limit: %s\n", printable(name_at(json_array_get(limits, i), "text")));
    if (last)
        printf("next %lld, dropped %lld\n", (long long)integer_at(answer, "next"),
               (long long)dropped);
}

/* Prints what is new, and tells whether to come back for more. */
static bool read_more(struct reading *reading, const struct trace *trace) {
    progress_clear();
    json_t *answer = records_read(trace, reading->since, reading->most);
    int64_t next = integer_at(answer, "next");
    reading->most -= (int64_t)json_array_size(json_object_get(answer, "records"));
    reading->dropped += integer_at(answer, "dropped");
    bool last = !reading->follow || trace->fate != FATE_RUNNING || !reading->most;
    if (!reading->inquiry.json) {
        print_answer(answer, reading->dropped, last || next < reading->since);
    } else if (last || next != reading->since) {
        write_value(stdout, json_incref(answer));
        putchar('\n');
    }
    reading->since = next;
    json_decref(answer);
    return fflush(stdout) == 0 && !last;
}

/* By the trace's path, which outlasts the process's pid. */
static bool follow(struct reading *reading, const char *path, struct failure *failure) {
    for (bool more = true; more;) {
        usleep(FOLLOW_PAUSE_US);
        struct trace trace;
        bool loaded = trace_load(&trace, path, failure);
        more = loaded && read_more(reading, &trace);
        trace_free(&trace);
        if (!loaded) return false;
    }
    return true;
}

static int run(int count, char **arguments) {
    struct reading reading = {.inquiry = inquiry_default(), .most = INT64_MAX};
    int status;
    char **operands = command_parse(&read_command, count, arguments, &reading, &status);
    if (!operands) return status;
    reading.inquiry.selection.target = operands[0];
    struct failure failure;
    struct subject subject;
    bool good = subject_open(&subject, &reading.inquiry.selection, &failure);
    if (good && subject.by_peak)
        complain("reading pid %lld, which has the largest peak; --pid picks another",
                 (long long)subject.profile->trace.header.pid);
    if (good && read_more(&reading, &subject.profile->trace))
        good = follow(&reading, subject.profile->trace.path, &failure);
    subject_free(&subject);
    return good ? EXIT_SUCCESS : command_failed(&failure);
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
    .run = run,
};

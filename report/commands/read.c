#include <string.h>
#include <unistd.h>

#include "report/answers/limits.h"
#include "report/base/progress.h"
#include "report/commands/inquiry.h"
#include "report/json/json.h"
#include "tagger/format/time.h"

/* Following takes at most one part in TIME_PARTS of the time, however many traces there are. */
enum { FOLLOW_PAUSE_US = 100000, TIME_PARTS = 5, NOT_GIVEN = -1 };

struct options {
    struct inquiry inquiry; /* first, for the options that it shares */
    int64_t since, most, worst;
    const char *name; /* or NULL */
    bool follow;
};

/* Numbers are one process's, so those of the lead are read apart from the whole run's. */
struct reader {
    const struct options *options;
    const char *path; /* the lead's, which outlasts its pid */
    int64_t since, most, dropped;
    bool of_all; /* the whole run is read */
    struct readings all;
    int64_t most_of_all;
};

static const struct flag *flag_at(size_t index) {
    static const struct flag flags[] = {
        {"since", "N", "the first record's number, in one process", take_number, INTO(since)},
        {"max", "N", "at most this many records", take_number, INTO(most)},
        {"worst", "N", "the N slowest instead, with their causes", take_number, INTO(worst)},
        {"name", "NAME", "with --worst: only the requests of this name", take_text, INTO(name)},
        {"follow", NULL, "go on until the processes end", take_switch, INTO(follow)},
        {"pid", "PID", "the process of a folder to read", .take = take_pid},
        PROGRAM_FLAG,
        {"json", NULL, "print one JSON object; with --follow, one a line", TAKE_JSON},
    };
    return index < COUNT_OF(flags) ? &flags[index] : NULL;
}

static void print_one(const struct records *records, const struct limits *limits, int64_t dropped,
                      bool last) {
    struct output output = output_to(stdout);
    array_each (record, records) print_record(&output, record);
    if (last || records->dropped) print_limits(&output, limits, SIZE_MAX);
    if (last) printf("next %lld, dropped %lld\n", (long long)records->next, (long long)dropped);
}

static void print_all(const struct readings *all, bool last) {
    struct output output = output_to(stdout);
    array_each (record, &all->records) {
        printf("pid %lld: ", (long long)record->pid);
        print_record(&output, record);
    }
    if (last || all->records.dropped) print_limits(&output, &all->limits, SIZE_MAX);
    if (!last) return;
    int64_t dropped = 0;
    array_each (cursor, &all->cursors) dropped = saturating_add(dropped, cursor->dropped);
    printf("%s, dropped %lld; --pid with --since goes on in one\n",
           format_processes(all->cursors.count), (long long)dropped);
}

/* Prints what is new, and tells whether to come back for more. */
static bool read_more(struct reader *reader, struct profile *lead, struct subject *subject) {
    const struct options *options = reader->options;
    struct records records =
        records_named(lead, records_since(&lead->trace, reader->since, reader->most));
    struct limits limits = {0};
    records_limits(&limits, lead, &records, reader->since);
    reader->most -= (int64_t)records.count;
    reader->dropped += records.dropped;
    bool more = lead->trace.fate == FATE_RUNNING && reader->most;
    bool news = records.next != reader->since;
    if (reader->of_all) {
        readings_take(&reader->all, subject, reader->most_of_all);
        limits_keep_pooled(&limits, &reader->all.limits);
        reader->most_of_all -= (int64_t)reader->all.records.count;
        more = reader->all.any_running && reader->most_of_all;
        news |= reader->all.records.count || reader->all.records.dropped;
    }
    bool last = !options->follow || !more;
    progress_clear();
    if (!options->inquiry.json && reader->of_all) {
        print_all(&reader->all, last);
    } else if (!options->inquiry.json) {
        print_one(&records, &limits, reader->dropped, last || records.next < reader->since);
    } else if (last || news) {
        json_t *answer = reading_json(&records, &limits, reader->of_all ? &reader->all : NULL);
        set_integer(answer, "pid", lead->trace.header.pid);
        write_value(stdout, answer);
        putchar('\n');
    }
    reader->since = records.next;
    free(limits.rows);
    records_free(&records);
    return fflush(stdout) == 0 && !last;
}

/* The run is listed afresh each time, for the workers that start. Once a master that was named by
 * its pid has ended, its tree is found by its trace. */
static bool follow(struct reader *reader, struct selection selection, struct failure *failure) {
    double took = 0;
    for (bool more = true; more;) {
        usleep(FOLLOW_PAUSE_US + (useconds_t)(took < 100 ? 1e6 * TIME_PARTS * took : 0));
        double started = monotonic_seconds();
        struct subject subject = {0};
        struct profile *lead = profile_load(reader->path, NULL, failure);
        bool good = lead && (!reader->of_all || subject_open(&subject, &selection, failure));
        more = good && read_more(reader, lead, &subject);
        subject_free(&subject);
        profile_free(lead);
        if (!good) return false;
        took = reader->of_all ? monotonic_seconds() - started : 0;
    }
    return true;
}

static bool read_subject(const struct options *options, struct subject *subject,
                         struct failure *failure) {
    bool numbered = options->since != NOT_GIVEN, several = subject->selected > 1;
    size_t with_records = numbered && several ? subject_prefer_records(subject) : 0;
    /* Which process will have the first record is not yet known. */
    bool awaits_any = options->follow && !options->since && !with_records;
    const struct trace *lead = &subject->profile->trace;
    struct reader reader = {.options = options,
                            .path = lead->path,
                            .since = numbered ? options->since : 0,
                            .most = options->most,
                            .most_of_all = options->most,
                            .of_all = several && (!numbered || awaits_any)};
    if (with_records > 1)
        complain("reading only pid %lld, of the %zu processes with records; --pid picks another, "
                 "and without --since all are read",
                 (long long)lead->header.pid, with_records);
    else if (with_records)
        complain("reading pid %lld, the only process with records", (long long)lead->header.pid);
    else if (subject->by_peak && !reader.of_all)
        complain("reading pid %lld, which has the largest peak; --pid picks another",
                 (long long)lead->header.pid);
    bool good = !read_more(&reader, subject->profile, subject) ||
                follow(&reader, subject_again(subject, &options->inquiry.selection), failure);
    readings_free(&reader.all);
    return good;
}

static void print_worst(const struct options *options, const struct slowest *worst,
                        const struct limits *limits, bool several) {
    size_t count = worst->records.count;
    if (!options->name && count < (size_t)options->worst && count >= WORST_KEPT)
        complain("each process keeps its %d slowest frames and %d slowest requests", WORST_KEPT,
                 WORST_KEPT);
    progress_clear();
    if (options->inquiry.json) {
        write_value(stdout, worst_json(&worst->records, &worst->stuck.requests, limits));
        putchar('\n');
        return;
    }
    struct output output = output_to(stdout);
    output.several = several;
    print_open_requests(&output, &worst->stuck.requests);
    array_each (record, &worst->records) {
        if (several) printf("pid %lld: ", (long long)record->pid);
        print_record(&output, record);
        print_record_detail(&output, record);
    }
    print_limits(&output, limits, SIZE_MAX);
}

static bool read_worst(const struct options *options, struct subject *subject,
                       struct failure *failure) {
    struct slowest worst;
    bool good = slowest_find(&worst, subject, options->name, (size_t)options->worst, failure);
    if (good) {
        struct readings none = {0};
        readings_take(&none, subject, 0);
        limits_merge(&none.limits, &worst.limits);
        print_worst(options, &worst, &none.limits, subject->selected > 1);
        readings_free(&none);
    }
    progress_clear();
    struct output errors = output_to(stderr);
    print_other_runs(&errors, subject);
    slowest_free(&worst);
    return good;
}

static bool run(void *context, char **operands, struct failure *failure) {
    struct options *options = context;
    options->inquiry.selection.target = operands[0];
    bool ranked = options->worst != NOT_GIVEN;
    if (ranked && (options->follow || options->since != NOT_GIVEN))
        return fail(failure,
                    "--worst ranks the whole run, so it takes neither --since nor --follow");
    if (options->name && !ranked) return fail(failure, "--name goes with --worst N");
    if (ranked && options->most < options->worst) options->worst = options->most;
    struct subject subject;
    bool good = subject_open(&subject, &options->inquiry.selection, failure);
    if (options->follow) folder_locks_release(&subject.locks);
    good = good && (ranked ? read_worst : read_subject)(options, &subject, failure);
    subject_free(&subject);
    return good;
}

const struct command read_command = {
    .name = "read",
    .operands = "TRACE",
    .summary = "Prints frame and request records, from a number on or the slowest.",
    .details =
        "\nEach process numbers its own records. For one process, it ends with the number to\n"
        "ask for next, and how many records had already left the ring.\n\n" TRACE_HELP,
    .examples = "  heaptag read heaptag.out\n"
                "  heaptag read heaptag.out --worst 5\n"
                "  heaptag read heaptag.out --worst 1 --name 'GET /orders/*'\n"
                "  heaptag read $(pidof game) --since 600 --max 100 --json\n"
                "  heaptag read $(pidof server) --follow\n",
    .flag = flag_at,
    .operands_min = 1,
    .operands_max = 1,
    .options =
        &(struct options){
            .inquiry = INQUIRY_DEFAULT, .since = NOT_GIVEN, .most = INT64_MAX, .worst = NOT_GIVEN},
    .run = run,
};

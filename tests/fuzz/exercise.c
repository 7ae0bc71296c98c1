#include "tests/fuzz/exercise.h"

#include "report/export/export.h"
#include "report/json/json.h"
#include "report/page/page.h"
#include "report/text/text.h"

static void require(bool condition) {
    if (!condition) abort();
}

struct capture {
    struct output output;
    char *text;
    size_t length;
};

static void capture_begin(struct capture *capture) {
    capture->output = (struct output){.stream = open_memstream(&capture->text, &capture->length)};
}

static void capture_end(struct capture *capture, bool is_json) {
    fclose(capture->output.stream);
    for (size_t i = 0; i < capture->length; i++)
        require((unsigned char)capture->text[i] >= ' ' || capture->text[i] == '\n');
    json_t *parsed = is_json ? json_loadb(capture->text, capture->length, 0, NULL) : NULL;
    require(parsed || !is_json);
    json_decref(parsed);
    free(capture->text);
}

static void exercise_records(struct profile *profile) {
    struct records records = records_since(&profile->trace, 1, 3);
    require(records.count <= 3 && records.dropped >= 0);
    struct capture capture;
    capture_begin(&capture);
    array_each (record, &records) print_record(&capture.output, record);
    capture_end(&capture, false);
    struct limits limits = {0};
    records_limits(&limits, profile, &records, 1);
    capture_begin(&capture);
    write_value(capture.output.stream, reading_json(&records, &limits, NULL));
    capture_end(&capture, true);
    free(limits.rows);
    records_free(&records);
}

/* These only have to come through; their own tests read what they write. */
static void exercise_files(struct summary *summary) {
    static const char *const formats[] = {"pprof", "folded", "chrome", "prometheus", "csv"};
    FILE *nowhere = fopen("/dev/null", "we");
    page_write(nowhere, summary);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const struct format *format = format_named(formats[i]);
        struct export_request request = {.format = format, .seq = SEQ_DEFAULT, .by = ""};
        struct exporter exporter = {
            .request = &request, .stream = nowhere, .state = xcalloc(1, format->state_size)};
        struct moment moment = moment_at(summary->moment.profile, summary->moment.snapshot);
        format->add(&exporter, &moment);
        exporter.processes++;
        format->finish(&exporter);
        moment_free(&moment);
        free(exporter_close(&exporter).rows);
    }
    fclose(nowhere);
}

static void exercise_subject(struct subject *subject) {
    const struct question question = {SEQ_DEFAULT, SEQ_DEFAULT,
                                      .tables = groupings_usual() | KEY(BY_STACK)};
    struct failure failure;
    struct summary summary;
    struct difference change;
    require(summary_merge(&summary, subject, &question, &failure));
    require(difference_merge(&change, subject, subject, &question, &failure));
    for (size_t i = 0; i < GROUPING_COUNT; i++) {
        if (!(question.tables & KEY(i))) continue;
        require(table_sum(&summary.tables[i], 0).live_bytes == summary.scene.heap.live_bytes);
        require(table_sum(&change.tables[i], 0).live_bytes == change.change.live_bytes);
    }

    int64_t resident = 0;
    for (size_t i = 0; i < RSS_PART_COUNT; i++) {
        require(summary.memory.rss.parts[i] >= 0);
        resident += summary.memory.rss.parts[i];
    }
    require(resident == summary.memory.rss.rss_bytes);

    struct capture capture;
    capture_begin(&capture);
    write_summary_json(capture.output.stream, &summary, &summary);
    capture_end(&capture, true);
    capture_begin(&capture);
    struct difference leads;
    require(difference_of_leads(&leads, subject, subject, &question, &failure));
    write_difference_json(capture.output.stream, &leads, &change);
    difference_free(&leads);
    capture_end(&capture, true);

    capture_begin(&capture);
    print_summary(&capture.output, &summary, &(struct view){0});
    capture.output.terminal = true;
    capture.output.width = 60;
    print_summary(&capture.output, &summary, &(struct view){.only = true, .grouping = BY_STACK});
    print_difference(&capture.output, &change, &(struct view){0});
    capture_end(&capture, false);
    exercise_files(&summary);
    summary_free(&summary);
    difference_free(&change);
}

void exercise_trace(const char *text, size_t length, const struct rules *rules) {
    struct trace trace = {.path = "input"};
    struct failure failure;
    if (trace_parse(&trace, text, length, &failure)) {
        trace_settle(&trace, false);
        /* A path that the fuzzer made up is never opened. */
        array_each (module, &trace.modules)
            if (module->path) module->path = name_of(lbasename(module->path));
        struct subject subject = subject_of(profile_of(&trace, rules));
        exercise_subject(&subject);
        exercise_records(subject.profile);
        subject_free(&subject);
    }
    trace_free(&trace);
    names_forget();
}

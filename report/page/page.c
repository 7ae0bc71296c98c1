#include "report/page/page.h"

#include <string.h>

#include "report/json/json.h"
#include "report/json/leaks.h"
#include "report/page/assets.h"

enum { RECORDS_CHARTED = 600 };

bool page_available(struct failure *failure) {
    return *page_library_script ||
           fail(failure, "--html needs the chart libraries (uPlot and d3-flame-graph), and this "
                         "heaptag was built without them. In its source folder run `make page`, "
                         "which fetches them with npm, or `make page PAGE_LIBRARIES=FOLDER`");
}

/* Inside a script element only `<` can end the data, and in JSON it is always within a string. */
static ssize_t write_escaped(void *stream, const char *text, size_t length) {
    for (const char *end = text + length, *next; text < end; text = next + 1) {
        next = memchr(text, '<', (size_t)(end - text));
        fwrite(text, 1, (size_t)((next ? next : end) - text), stream);
        if (!next) break;
        fputs("\\u003c", stream);
    }
    return (ssize_t)length;
}

/* The last that had ended by the snapshot. */
static struct records latest_of(struct profile *profile, const struct snapshot *snapshot) {
    const struct trace *trace = &profile->trace;
    struct timing timing = timing_at(trace, snapshot);
    int64_t next = timing.next_record;
    timing_free(&timing);
    int64_t since = next > RECORDS_CHARTED ? next - RECORDS_CHARTED : 0;
    struct records records = records_since(trace, since, RECORDS_CHARTED);
    while (records.count && records.rows[records.count - 1].seq >= next)
        records_keep(&records, records.count - 1);
    return records_named(profile, records);
}

static struct records latest_records(const struct summary *summary) {
    if (summary->scene.processes == 1)
        return latest_of(summary->moment.profile, summary->moment.snapshot);
    struct records latest = {0};
    if (!summary->timing.frames.whole.count && !summary->timing.requests.whole.count) return latest;
    for (struct member *member = NULL; (member = subject_next(summary->subject, member));) {
        const struct trace *trace = &member->profile->trace;
        const struct stop *stop = scene_role(&summary->scene, summary->subject, member)->stop;
        const struct snapshot *snapshot = stop ? trace_snapshot(trace, stop->seq) : NULL;
        if (snapshot) records_gather(&latest, latest_of(member->profile, snapshot), &trace->header);
        records_keep_latest(&latest, RECORDS_CHARTED);
    }
    return latest;
}

/* What stands for the snapshots of one process, in a page of several. */
static json_t *run_json(const struct summary *summary, const struct shares *shares) {
    json_t *steps = json_array();
    array_each (step, &shares->steps)
        json_array_append_new(
            steps, json_pack("{sI ss so* so* sI}", "seq", (json_int_t)step->seq, "reason",
                             step->reason, "label", step->label ? text_json(step->label) : NULL,
                             "time_us", step->time_us < 0 ? NULL : json_integer(step->time_us),
                             "live_bytes", (json_int_t)step->live_bytes));
    return json_pack("{so sI sI sI sb}", "snapshots", steps, "pids",
                     (json_int_t)summary->scene.pids, "seq", (json_int_t)shares->described,
                     "sample_bytes", (json_int_t)summary->scene.sample_bytes, "has_ended",
                     scene_has_ended(&summary->scene));
}

/* What the page needs and `report --json` doesn't have. */
static json_t *extras_json(const struct summary *summary, const struct shares *shares) {
    const struct profile *profile = summary->moment.profile;
    const struct trace *trace = &profile->trace;
    json_t *labels = json_object();
    for (enum rss_part part = 0; part < RSS_PART_COUNT; part++)
        json_object_set_new(labels, rss_part_names[part].key,
                            json_string(rss_part_names[part].label));
    json_t *extras = json_pack("{sb sb so}", "at_peak", summary->measure == COUNTER_AT_PEAK_BYTES,
                               "retagged", profile->rules != NULL, "rss_labels", labels);
    bool many = summary->scene.processes > 1;
    set_integer(extras, "start_unix_us",
                (many ? &summary->subject->members.rows[0].header : &trace->header)->start_unix_us);
    struct records latest = latest_records(summary);
    json_object_set_new(extras, "records", records_json(&latest));
    records_free(&latest);
    struct leaks leaks = {0};
    if (leaks_stored(&leaks, summary->subject))
        json_object_set_new(extras, "leaks", leaks_json(&leaks, SIZE_MAX));
    leaks_free(&leaks);
    if (many) json_object_set_new(extras, "run", run_json(summary, shares));
    return extras;
}

static void write_data(FILE *stream, struct summary *summary) {
    FILE *data = fopencookie(stream, "w", (cookie_io_functions_t){.write = write_escaped});
    if (!data) xmalloc_failed(BUFSIZ);
    fputs("{\"heap\":", data);
    struct shares shares;
    shares_make(&shares, summary);
    write_heap_data(data, &shares);
    fputs(",\"report\":", data);
    if (summary->scene.processes > 1)
        write_merged_json(data, summary);
    else
        write_summary_json(data, summary, NULL);
    fputs(",\"extras\":", data);
    write_value(data, extras_json(summary, &shares));
    shares_free(&shares);
    fputc('}', data);
    fclose(data);
}

void page_write(FILE *stream, struct summary *summary) {
    static const struct {
        const char *mark, *text;
    } parts[] = {{"{{notices}}", page_library_notices},
                 {"{{library_style}}", page_library_style},
                 {"{{style}}", page_style},
                 {"{{data}}", NULL},
                 {"{{library_script}}", page_library_script},
                 {"{{script}}", page_script}}; /* in the template's order */
    const char *rest = page_template;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *mark = strstr(rest, parts[i].mark);
        fwrite(rest, 1, (size_t)(mark - rest), stream);
        if (parts[i].text)
            fputs(parts[i].text, stream);
        else
            write_data(stream, summary);
        rest = mark + strlen(parts[i].mark);
    }
    fputs(rest, stream);
}

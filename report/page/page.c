#include "report/page/page.h"

#include <string.h>

#include "report/json/json.h"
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

/* The last that had ended by the summary's snapshot. */
static json_t *latest_records(const struct summary *summary) {
    int64_t next = summary->timing.next_record;
    int64_t since = next > RECORDS_CHARTED ? next - RECORDS_CHARTED : 0;
    struct records records = records_since(&summary->moment.profile->trace, since, RECORDS_CHARTED);
    json_t *latest = json_array();
    array_each (record, &records)
        if (record->seq < next) json_array_append(latest, record->verbatim);
    records_free(&records);
    return latest;
}

/* What the page needs and `report --json` doesn't have. */
static json_t *extras_json(const struct summary *summary) {
    const struct profile *profile = summary->moment.profile;
    const struct trace *trace = &profile->trace;
    json_t *labels = json_object();
    for (enum rss_part part = 0; part < RSS_PART_COUNT; part++)
        json_object_set_new(labels, rss_part_names[part].key,
                            json_string(rss_part_names[part].label));
    json_t *extras = json_pack("{sb sb so}", "at_peak", summary->measure == COUNTER_AT_PEAK_BYTES,
                               "retagged", profile->rules != NULL, "rss_labels", labels);
    set_integer(extras, "start_unix_us", trace->header.start_unix_us);
    json_object_set_new(extras, "records", latest_records(summary));
    return extras;
}

static void write_data(FILE *stream, struct summary *summary) {
    FILE *data = fopencookie(stream, "w", (cookie_io_functions_t){.write = write_escaped});
    if (!data) xmalloc_failed(BUFSIZ);
    fputs("{\"heap\":", data);
    write_heap_data(data, &summary->moment);
    fputs(",\"report\":", data);
    write_summary_json(data, summary, NULL);
    fputs(",\"extras\":", data);
    write_value(data, extras_json(summary));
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

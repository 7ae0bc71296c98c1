#include "report/time/records.h"

#include <string.h>

#include "report/render/json.h"
#include "report/render/text.h"
#include "report/time/timing.h"
#include "tagger/format/time.h"

static int by_number(const void *a, const void *b) {
    return ORDER(((const struct bulk_line *)a)->number, ((const struct bulk_line *)b)->number);
}

/* Those from `since` up to `end`, in order; some perhaps twice. */
static struct bulk_lines lines_between(const struct bulk_lines *all, int64_t since, int64_t end) {
    struct bulk_lines lines = {0};
    array_each (line, all)
        if (line->number >= since && line->number < end) *array_add(&lines) = *line;
    array_sort(&lines, by_number);
    return lines;
}

static int64_t first_unused_number(const struct trace *trace, const struct timing *timing) {
    int64_t end = amount_at(timing->line, "next_record");
    /* What a running process has streamed since its ledger was read can wait for the next time. */
    if (trace->fate == FATE_RUNNING) return end;
    array_each (line, &trace->records)
        if (line->number >= end && line->number < INT64_MAX) end = line->number + 1;
    return end;
}

/* Gives the number to go on from. */
static int64_t gather(json_t *records, const struct trace *trace, int64_t since, int64_t end,
                      int64_t most) {
    struct bulk_lines lines = lines_between(&trace->records, since, end);
    int64_t next = since;
    array_each (line, &lines) {
        if ((int64_t)json_array_size(records) >= most) break;
        json_t *record = line->number < next ? NULL : json_loadb(line->text, line->length, 0, NULL);
        if (json_array_append_new(records, record) == 0) next = line->number + 1;
    }
    free(lines.rows);
    return (int64_t)json_array_size(records) < most && next < end ? end : next;
}

json_t *records_read(const struct trace *trace, int64_t since, int64_t most) {
    struct timing timing;
    timing_read(&timing, trace);
    struct limits limits = {0};
    limits_merge(&limits, &trace->limits);
    json_t *records = json_array();
    int64_t end = first_unused_number(trace, &timing);
    int64_t next = end;
    int64_t dropped = 0;
    if (since > end) {
        limits_add(&limits, "reset",
                   "%lld is past the end, which is %lld: is this the process that gave it?",
                   (long long)since, (long long)end);
    } else {
        bool waiting =
            trace->fate == FATE_RUNNING && json_object_get(timing.line, "unfinished_record");
        next = gather(records, trace, since,
                      waiting ? amount_at(timing.line, "unfinished_record") : end, most);
        dropped = next - since - (int64_t)json_array_size(records);
    }
    if (dropped)
        limits_add(&limits, "records_dropped",
                   "%s left the ring unread; read more often, or run with a larger --records or "
                   "with --stream 1",
                   format_counted(dropped, "record"));
    if (!end)
        limits_add(&limits, "nothing_measured",
                   "no frame or request has ended: they come from heaptag.h, or from a `frame` or "
                   "`request` rule");
    json_t *answer = json_pack("{so sI sI so}", "records", records, "next", (json_int_t)next,
                               "dropped", (json_int_t)dropped, "limits", limits_json(&limits));
    free(limits.rows);
    timing_free(&timing);
    return answer;
}

static int slowest_first(const void *a, const void *b) {
    const json_t *left = *(json_t *const *)a, *right = *(json_t *const *)b;
    return ORDER(integer_at(right, "wall_us"), integer_at(left, "wall_us"))
               ?: ORDER(integer_at(left, "seq"), integer_at(right, "seq"));
}

json_t *records_worst(const struct trace *trace, const char *kind) {
    struct bulk_lines lines = lines_between(&trace->worst, 0, INT64_MAX);
    ARRAY(json_t *) found = {0};
    array_each (line, &lines) {
        if (line != lines.rows && line->number == line[-1].number) continue;
        json_t *whole = json_loadb(line->text, line->length, 0, NULL);
        json_t *record = json_object_get(whole, "record");
        if (strcmp(name_at(record, "kind"), kind) == 0) *array_add(&found) = json_incref(record);
        json_decref(whole);
    }
    array_sort(&found, slowest_first);
    json_t *worst = json_array();
    array_each (record, &found) {
        if (json_array_size(worst) < WORST_KEPT) json_array_append(worst, *record);
        json_decref(*record);
    }
    free(found.rows);
    free(lines.rows);
    return worst;
}

/* The tools `summary`, `diff` and `sites`. */
#include <string.h>

#include "report/analysis/narrow.h"
#include "report/mcp/answers.h"
#include "report/mcp/bound.h"
#include "report/mcp/call.h"
#include "report/render/json.h"
#include "report/render/render.h"

enum { CALLS_SHOWN = 32 };

/* The tables are cut before they are written, since one may have a million rows. */
static json_t *printed(struct summary *summary, struct difference *difference, size_t top) {
    static const char *const keys[] = {
        [BY_TAG] = "tags", [BY_THREAD] = "threads", [BY_SITE] = "sites"};
    struct table *tables = summary ? summary->tables : difference->tables;
    size_t omitted[COUNT_OF(keys)];
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        omitted[i] = tables[i].count > top ? tables[i].count - top : 0;
        tables[i].count -= omitted[i];
    }
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream) xmalloc_failed(BUFSIZ);
    if (summary)
        write_summary_json(stream, summary, false);
    else
        write_difference_json(stream, difference, false);
    fclose(stream);
    json_t *answer = json_loadb(text, length, 0, NULL);
    if (!answer) xmalloc_failed(length);
    free(text);
    for (size_t i = 0; i < COUNT_OF(keys); i++) count_omitted(answer, keys[i], omitted[i]);
    return answer;
}

static int costliest_first(const void *left, const void *right) {
    const json_t *a = *(const json_t *const *)left;
    const json_t *b = *(const json_t *const *)right;
    int order = ORDER(integer_at(b, "total_instructions"), integer_at(a, "total_instructions"));
    return order ? order : ORDER(integer_at(b, "total_ns"), integer_at(a, "total_ns"));
}

static void sort_by_cost(json_t *object, const char *key) {
    const json_t *rows = json_object_get(object, key);
    ARRAY(json_t *) sorted = {0};
    for (size_t i = 0; i < json_array_size(rows); i++)
        *array_add(&sorted) = json_array_get(rows, i);
    array_sort(&sorted, costliest_first);
    json_t *result = json_array();
    array_each (row, &sorted) json_array_append(result, *row);
    json_object_set_new(object, key, result);
    free(sorted.rows);
}

/* Every list at any depth but the limits. Those that are in no useful order are put in one. */
static void keep_top(json_t *object, size_t top) {
    json_t *members = json_copy(object);
    const char *key;
    json_t *member;
    json_object_foreach(members, key, member) {
        if (json_is_object(member)) keep_top(member, top);
        if (json_object_get(json_array_get(member, 0), "count") &&
            (json_object_get(json_array_get(member, 0), "total_ns") || strcmp(key, "entries") == 0))
            sort_by_cost(object, key);
        if (strcmp(key, "snapshots") == 0 && json_array_size(member) > top) {
            count_omitted(object, key, json_array_size(member) - top);
            while (json_array_size(member) > top) json_array_remove(member, 0);
        }
        if (strcmp(key, "limits") != 0) keep_rows(object, key, top);
    }
    json_decref(members);
}

static struct question question_of(const struct tool_call *call, const char *to) {
    return (struct question){.from = integer_or(call, "from", SEQ_DEFAULT),
                             .to = integer_or(call, to, SEQ_DEFAULT),
                             .at_peak = is_set(call, "at_peak"),
                             .wanted = {[BY_TAG] = true, [BY_THREAD] = true, [BY_SITE] = true}};
}

static json_t *summary(const struct tool_call *call, struct subject *subject,
                       struct failure *failure) {
    struct question question = question_of(call, "snapshot");
    struct summary summary;
    if (!summary_make(&summary, subject, &question, failure)) return NULL;
    json_t *answer = printed(&summary, NULL, top_of(call));
    summary_free(&summary);
    static const char *const bulky[] = {"sizes", "timeline", "processes", "run_tags"};
    for (size_t i = 0; i < COUNT_OF(bulky); i++) json_object_del(answer, bulky[i]);
    keep_top(answer, top_of(call));
    return answer;
}

static json_t *diff(const struct tool_call *call, struct subject *subject,
                    struct failure *failure) {
    struct question question = question_of(call, "to");
    struct selection earlier = {.target = name_given(call, "baseline")};
    struct subject baseline = {0};
    struct difference difference;
    json_t *answer = NULL;
    if ((!earlier.target || subject_open(&baseline, &earlier, failure)) &&
        difference_make(&difference, earlier.target ? baseline.profile : subject->profile,
                        subject->profile, &question, failure)) {
        answer = printed(NULL, &difference, top_of(call));
        difference_free(&difference);
    }
    subject_free(&baseline);
    return answer;
}

static int most_first(const void *left, const void *right, void *temporary) {
    const struct counts *a = &((const struct row *)left)->tally.counts;
    const struct counts *b = &((const struct row *)right)->tally.counts;
    return *(bool *)temporary ? ORDER(b->temporary, a->temporary) : ORDER(b->allocs, a->allocs);
}

static void rank(struct table *table, const char *by) {
    bool temporary = strcmp(by, "temporary") == 0;
    table_sort(table, strcmp(by, "peak") == 0 ? MEASURE_AT_PEAK : MEASURE_LIVE);
    if (table->count && (temporary || strcmp(by, "allocs") == 0))
        qsort_r(table->rows, table->count, sizeof *table->rows, most_first, &temporary);
}

static json_t *sites(const struct tool_call *call, struct subject *subject,
                     struct failure *failure) {
    const struct snapshot *snapshot =
        find_snapshot(&subject->profile->trace, integer_or(call, "snapshot", SEQ_DEFAULT), failure);
    if (!snapshot) return NULL;
    struct focus focus = {.tag = name_given(call, "tag"),
                          .thread = name_given(call, "thread"),
                          .function = name_given(call, "function")};
    struct moment moment = moment_at(subject->profile, snapshot);
    moment_narrow(&moment, &focus);
    enum grouping grouping = is_set(call, "stacks") ? BY_STACK : BY_SITE;
    struct table table = breakdown(&moment, grouping);
    rank(&table, name_at(call->arguments, "rank"));

    json_t *rows = json_array();
    size_t at = (size_t)integer_or(call, "offset", 0);
    for (; at < table.count && json_array_size(rows) < top_of(call); at++) {
        json_t *row = row_json(&table.rows[at], grouping);
        keep_rows(row, "calls", CALLS_SHOWN);
        json_array_append_new(rows, row);
    }
    json_t *answer =
        json_pack("{sI so so}", "seq", (json_int_t)snapshot->seq, "total",
                  with_counts(json_object(), &moment.heap, "at_peak_bytes"), "sites", rows);
    if (at < table.count) count_omitted(answer, "sites", table.count - at);
    if (!table.count && (focus.tag || focus.thread || focus.function))
        limits_add(&subject->profile->limits, "nothing_matches",
                   "no allocation has that tag, thread and function; `summary` gives their names");
    add_moment_limits(answer, &moment);
    table_free(&table);
    moment_free(&moment);
    return answer;
}

json_t *answer_summary(const struct tool_call *call, struct failure *failure) {
    return about_subject(call, summary, failure);
}

json_t *answer_diff(const struct tool_call *call, struct failure *failure) {
    return about_subject(call, diff, failure);
}

json_t *answer_sites(const struct tool_call *call, struct failure *failure) {
    return about_subject(call, sites, failure);
}

/* The tools `summary`, `diff` and `sites`. */
#include <string.h>

#include "report/json/json.h"
#include "report/mcp/bound.h"
#include "report/mcp/call.h"

enum { CALLS_SHOWN = 32 };

/* Cuts every list at any depth, but for the limits. Snapshots keep their last rows. */
static void keep_top(json_t *object, size_t top) {
    json_t *members = json_copy(object);
    const char *key;
    json_t *member;
    json_object_foreach(members, key, member) {
        if (json_is_object(member)) keep_top(member, top);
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
                             .tables = groupings_usual()};
}

json_t *answer_summary(const struct tool_call *call, struct subject *subject,
                       struct failure *failure) {
    struct question question = question_of(call, "snapshot");
    struct summary summary;
    if (!summary_make(&summary, subject, &question, failure)) return NULL;
    timing_sort_by_cost(&summary.timing);
    json_t *answer = summary_json(&summary, NULL, top_of(call));
    summary_free(&summary);
    static const char *const bulky[] = {"sizes", "timeline", "processes", "run_tags"};
    for (size_t i = 0; i < COUNT_OF(bulky); i++) json_object_del(answer, bulky[i]);
    keep_top(answer, top_of(call));
    return answer;
}

json_t *answer_diff(const struct tool_call *call, struct subject *subject,
                    struct failure *failure) {
    struct question question = question_of(call, "to");
    struct selection earlier = {.target = name_given(call, "baseline")};
    struct subject baseline = {0};
    struct difference difference;
    json_t *answer = NULL;
    if ((!earlier.target || subject_open(&baseline, &earlier, failure)) &&
        difference_make(&difference, earlier.target ? baseline.profile : subject->profile,
                        subject->profile, &question, failure)) {
        answer = difference_json(&difference, NULL, top_of(call));
        difference_free(&difference);
    }
    subject_free(&baseline);
    return answer;
}

static enum counter counter_named(const char *word) {
    for (enum counter id = 0; id < COUNTER_COUNT; id++)
        if (strcmp(word, counters[id].word) == 0) return id;
    return COUNTER_LIVE_BYTES;
}

json_t *answer_sites(const struct tool_call *call, struct subject *subject,
                     struct failure *failure) {
    const struct snapshot *snapshot =
        find_snapshot(&subject->profile->trace, integer_or(call, "snapshot", SEQ_DEFAULT), failure);
    if (!snapshot) return NULL;
    enum grouping grouping = is_set(call, "stacks") ? BY_STACK : BY_SITE;
    struct query query = {.keys = KEY(grouping),
                          .named = {[BY_TAG] = name_given(call, "tag"),
                                    [BY_THREAD] = name_given(call, "thread"),
                                    [BY_SITE] = name_given(call, "function")}};
    struct moment moment = moment_at(subject->profile, snapshot);
    struct table table = query_table(&query, &moment);
    struct counts total = table_sum(&table, 0);
    table_sort(&table, counter_named(text_member(call->arguments, "rank")));

    json_t *rows = json_array();
    size_t at = (size_t)integer_or(call, "offset", 0);
    for (; at < table.count && json_array_size(rows) < top_of(call); at++) {
        json_t *row = row_json(&table.rows[at], grouping);
        keep_rows(row, "calls", CALLS_SHOWN);
        json_array_append_new(rows, row);
    }
    json_t *answer = json_pack("{sI so so}", "seq", (json_int_t)snapshot->seq, "total",
                               with_counts(json_object(), &total), "sites", rows);
    if (at < table.count) count_omitted(answer, "sites", table.count - at);
    if (!table.count && (query.named[BY_TAG] || query.named[BY_THREAD] || query.named[BY_SITE]))
        limits_add(&subject->profile->limits, LIMIT_NOTHING_MATCHES,
                   "no allocation has that tag, thread and function; `summary` gives their names");
    add_heap_limits(answer, &moment);
    table_free(&table);
    moment_free(&moment);
    return answer;
}

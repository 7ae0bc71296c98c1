/* The tools `summary`, `diff` and `sites`. */
#include <string.h>

#include "report/answers/pool_limits.h"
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
                             .from_label = name_given(call, "from"),
                             .to_label = name_given(call, to),
                             .at_peak = is_set(call, "at_peak"),
                             .tables = groupings_usual()};
}

/* The few that hold most, and any that is slow. */
static json_t *standouts_json(const struct summary *merged, size_t top) {
    struct table ranking = {0};
    array_each (standing, &merged->standings)
        table_add(&ranking,
                  &(struct row){.key = ranking.count, .name = "", .counts = standing->heap}, 1);
    table_sort(&ranking, merged->measure);
    json_t *rows = json_array();
    array_each (row, &ranking) {
        const struct standing *standing = &merged->standings.rows[row->key];
        const struct member *member = standing->member;
        if (json_array_size(rows) >= top && !standing->slow) continue;
        json_t *object = process_json(&member->header, member->path, member->fate, member->signal);
        set_integer(with_totals(object, &standing->heap), "left_bytes", standing->heap.left_bytes);
        if (standing->records) set_integer(object, "p99_us", standing->p99_us);
        if (json_array_size(rows) >= top) json_array_remove(rows, top - 1);
        json_array_append_new(rows, object);
    }
    table_free(&ranking);
    return rows;
}

json_t *answer_summary(const struct tool_call *call, struct subject *subject,
                       struct failure *failure) {
    struct question question = question_of(call, "snapshot");
    struct summary summary, merged = {0};
    if ((is_several(subject) && !summary_merge(&merged, subject, &question, failure)) ||
        !summary_make(&summary, subject, &question, failure)) {
        summary_free(&merged);
        return NULL;
    }
    timing_sort_by_cost(&summary.timing);
    timing_sort_by_cost(&merged.timing);
    json_t *answer = summary_json(&summary, is_several(subject) ? &merged : NULL, top_of(call));
    json_t *together = json_object_get(answer, "merged");
    static const char *const bulky[] = {"sizes", "timeline", "processes", "run_tags"};
    for (size_t i = 0; i < COUNT_OF(bulky); i++) {
        json_object_del(answer, bulky[i]);
        json_object_del(together, bulky[i]);
    }
    if (together) {
        json_t *standouts = standouts_json(&merged, top_of(call));
        count_omitted(together, "processes", merged.standings.count - json_array_size(standouts));
        json_object_set_new(together, "processes", standouts);
    }
    summary_free(&summary);
    summary_free(&merged);
    keep_top(answer, top_of(call));
    return answer;
}

json_t *answer_diff(const struct tool_call *call, struct subject *subject,
                    struct failure *failure) {
    struct question question = question_of(call, "to");
    struct selection earlier = {.target = name_given(call, "baseline"),
                                .program = name_given(call, "program")};
    struct subject baseline = {0}, *from = earlier.target ? &baseline : subject;
    struct difference leads, merged;
    json_t *answer = NULL;
    if ((!earlier.target || subject_open(&baseline, &earlier, failure)) &&
        difference_merge(&merged, from, subject, &question, failure)) {
        if (difference_of_leads(&leads, from, subject, &question, failure)) {
            bool several = is_several(from) || is_several(subject);
            difference_rank_shifts(&merged);
            timing_sort_by_cost(&merged.timing);
            answer = difference_json(&leads, several ? &merged : NULL, top_of(call));
            if (several) keep_top(json_object_get(answer, "merged"), top_of(call));
            difference_free(&leads);
        }
        difference_free(&merged);
    }
    subject_free(&baseline);
    return answer;
}

static enum counter counter_named(const char *word) {
    for (enum counter id = 0; id < COUNTER_COUNT; id++)
        if (strcmp(word, counters[id].word) == 0) return id;
    return COUNTER_LIVE_BYTES;
}

static json_t *sites_json(const struct tool_call *call, struct table *table, enum grouping grouping,
                          bool merged) {
    struct counts total = table_sum(table, 0);
    table_sort(table, counter_named(text_member(call->arguments, "rank")));
    json_t *rows = json_array(), *sum = with_counts(json_object(), &total);
    size_t at = (size_t)integer_or(call, "offset", 0);
    for (; at < table->count && json_array_size(rows) < top_of(call); at++) {
        json_t *row = row_json(&table->rows[at], grouping);
        if (merged) set_integer(row, "left_bytes", table->rows[at].counts.left_bytes);
        if (merged) set_integer(row, "processes", table->rows[at].holders);
        keep_rows(row, "calls", CALLS_SHOWN);
        json_array_append_new(rows, row);
    }
    if (merged) set_integer(sum, "left_bytes", total.left_bytes);
    json_t *answer = json_pack("{so so}", "total", sum, "sites", rows);
    if (at < table->count) count_omitted(answer, "sites", table->count - at);
    return answer;
}

/* Of the subject's processes together, or of its one. */
static json_t *sites_of(const struct tool_call *call, struct subject *subject,
                        struct limits *pooled, struct failure *failure) {
    struct scene scene;
    if (!scene_open(&scene, subject, integer_or(call, "snapshot", SEQ_DEFAULT),
                    name_given(call, "snapshot"), failure))
        return NULL;
    enum grouping grouping = is_set(call, "stacks") ? BY_STACK : BY_SITE;
    struct query query = {.keys = KEY(grouping),
                          .named = {[BY_TAG] = name_given(call, "tag"),
                                    [BY_THREAD] = name_given(call, "thread"),
                                    [BY_SITE] = name_given(call, "function")}};
    scene.parts_left = is_several(subject);
    struct limits limits = {0};
    struct table table = scene_table(&scene, subject, &query, &limits);
    if (!table.count && (query.named[BY_TAG] || query.named[BY_THREAD] || query.named[BY_SITE]))
        limits_add(&limits, LIMIT_NOTHING_MATCHES,
                   "no allocation has that tag, thread and function; `summary` gives their names");
    json_t *answer = sites_json(call, &table, grouping, is_several(subject));
    array_each (member, &subject->members) limits_add_late(&limits, member->profile);
    if (is_several(subject)) {
        limits_merge(pooled, &limits);
    } else {
        set_integer(answer, "seq", scene.roles->stop->seq);
        if (pooled) limits_keep_pooled(&limits, pooled);
    }
    add_limits(answer, &limits);
    free(limits.rows);
    table_free(&table);
    scene_free(&scene);
    return answer;
}

json_t *answer_sites(const struct tool_call *call, struct subject *subject,
                     struct failure *failure) {
    struct limits pooled = {0};
    json_t *merged = is_several(subject) ? sites_of(call, subject, &pooled, failure) : NULL;
    if (is_several(subject) && !merged) return NULL;
    subject_prefer(subject, 0, NULL, integer_or(call, "snapshot", SEQ_DEFAULT),
                   name_given(call, "snapshot"));
    struct subject lead = subject_of(subject->profile);
    json_t *answer = sites_of(call, &lead, merged ? &pooled : NULL, failure);
    subject_leave(&lead);
    free(pooled.rows);
    if (merged) json_object_set_new(answer, "merged", merged);
    return answer;
}

/* The tools `perf`, `snapshot` and `processes`. */
#include "report/answers/limits.h"
#include "report/answers/round.h"
#include "report/base/printable.h"
#include "report/json/json.h"
#include "report/mcp/bound.h"
#include "report/mcp/call.h"

enum { RECORDS_USUAL = 20, ROOM_FOR_PROCESS = 4096 };

/* With `all`, the records of its processes are there too. */
static json_t *reading(struct profile *profile, int64_t since, int64_t most, struct subject *all) {
    struct records records = records_named(profile, records_since(&profile->trace, since, most));
    struct limits limits = {0};
    records_limits(&limits, profile, &records, since);
    struct readings merged = {0};
    if (all) {
        readings_take(&merged, all, most);
        limits_keep_pooled(&limits, &merged.limits);
    }
    json_t *answer = reading_json(&records, &limits, all ? &merged : NULL);
    keep_rows(json_object_get(answer, "merged"), "processes", RECORDS_USUAL);
    readings_free(&merged);
    free(limits.rows);
    records_free(&records);
    return answer;
}

static void set_slowest(json_t *object, const struct records *records, const struct timing *timing,
                        size_t most) {
    json_object_set_new(object, "records", records_json(records));
    keep_rows(object, "records", most);
    add_open_requests(object, &timing->requests);
}

static json_t *worst_reading(struct subject *subject, int64_t since, const char *name, size_t most,
                             struct failure *failure) {
    struct slowest slowest;
    json_t *answer = NULL;
    if (name && is_several(subject)) subject_prefer_records(subject);
    if (slowest_find(&slowest, subject, name, most, failure)) {
        answer = reading(subject->profile, since, 0, is_several(subject) ? subject : NULL);
        set_slowest(answer, &slowest.leads, &slowest.leads_timing, most);
        json_t *merged = json_object_get(answer, "merged");
        if (merged) set_slowest(merged, &slowest.records, &slowest.stuck, most);
        array_each (limit, &slowest.limits) add_limit(merged ?: answer, limit->id, limit->text);
    }
    slowest_free(&slowest);
    return answer;
}

json_t *answer_perf(const struct tool_call *call, struct subject *subject,
                    struct failure *failure) {
    bool numbered = integer_or(call, "since", -1) >= 0;
    int64_t since = integer_or(call, "since", 0);
    int64_t most = integer_or(call, "max", RECORDS_USUAL);
    const char *name = name_given(call, "name");
    if (name || is_set(call, "worst"))
        return worst_reading(subject, since, name, (size_t)most, failure);
    struct subject *all = is_several(subject) && !numbered ? subject : NULL;
    if (!all && is_several(subject)) subject_prefer_records(subject);
    /* Fewer records are read, not cut afterwards, so that `next` skips none. */
    for (;; most = 3 * most / 4) {
        json_t *answer = reading(subject->profile, since, most, all);
        if (most == 1 || answer_size(answer) + ROOM_FOR_PROCESS <= ANSWER_BYTES_MAX) return answer;
        json_decref(answer);
    }
}

/* The lead's, or if that has ended the first that was taken. */
static const struct shot *shot_of_lead(const struct round *round, struct subject *subject) {
    array_each (shot, &round->shots)
        if (shot->member->profile == subject->profile) return shot;
    subject->profile = round->shots.rows[0].member->profile;
    return round->shots.rows;
}

static json_t *round_json(const struct round *round, struct subject *subject,
                          struct failure *failure) {
    const struct shot *shot = shot_of_lead(round, subject);
    struct profile *profile = profile_load(shot->member->path, NULL, failure);
    const struct snapshot *taken =
        profile ? find_snapshot(&profile->trace, shot->seq, failure) : NULL;
    json_t *answer = NULL;
    if (taken) {
        struct moment moment = moment_at(profile, taken);
        answer = json_pack("{sI so* so}", "seq", (json_int_t)shot->seq, "label",
                           round->label ? text_json(round->label) : NULL, "heap",
                           with_totals(json_object(), &moment.heap));
        add_heap_limits(answer, &moment);
        if (is_several(subject))
            json_object_set_new(answer, "merged",
                                json_pack("{so sI}", "label", text_json(round->label), "running",
                                          (json_int_t)round->shots.count));
        array_each (refusal, &round->refusals)
            add_limit(answer, LIMIT_PROCESSES_UNSEEN, name_printf("no snapshot: %s", *refusal));
    }
    profile_free(profile);
    return answer;
}

json_t *answer_snapshot(const struct tool_call *call, struct subject *subject,
                        struct failure *failure) {
    struct round round;
    json_t *answer = round_take(&round, subject, name_given(call, "label"), failure)
                         ? round_json(&round, subject, failure)
                         : NULL;
    struct failure unsealed;
    if (!round_seal(&round, &unsealed)) complain("%s", unsealed.text);
    round_free(&round);
    return answer;
}

static json_t *process_row(struct profile *profile, struct pool_limits *pool) {
    struct moment moment = moment_at(profile, trace_last(&profile->trace));
    pool_limits_of(pool, &moment, OF_PEAK | OF_PROCESSES);
    return with_totals(trace_json(&profile->trace), &moment.heap);
}

/* Takes the rows over, and empties the pool. */
static json_t *processes_json(json_t *rows, struct pool_limits *pool) {
    struct limits limits = {0};
    pool_limits_finish(pool, NULL, &limits);
    json_t *answer = json_pack("{so so}", "processes", rows, "limits", limits_json(&limits));
    free(limits.rows);
    return answer;
}

/* A file, a process, or a master and its descendants. */
static json_t *named_processes(const struct tool_call *call, struct subject *subject,
                               struct failure *failure __attribute__((unused))) {
    struct pool_limits pool = {0};
    json_t *rows = json_array();
    size_t skipped = subject->selected > 1 ? (size_t)integer_or(call, "offset", 0) : 0;
    for (struct member *member = NULL; (member = subject_next(subject, member));) {
        if (skipped)
            skipped--;
        else
            json_array_append_new(rows, process_row(member->profile, &pool));
    }
    json_t *answer = processes_json(rows, &pool);
    keep_rows(answer, "processes", top_of(call));
    return answer;
}

json_t *answer_processes(const struct tool_call *call, struct failure *failure) {
    struct selection selection = selection_of(call);
    selection.all_runs = true;
    struct roster roster = {0};
    if (!selection.pid) roster_add(&roster, &selection, failure);
    if (!roster.has_folder) {
        roster_free(&roster);
        return about_subject(call, named_processes, failure);
    }
    /* The newest come first, so the page is loaded from its end. */
    size_t skipped = (size_t)integer_or(call, "offset", 0);
    roster.images.count -= skipped < roster.images.count ? skipped : roster.images.count;
    size_t omitted = roster.next =
        roster.images.count > top_of(call) ? roster.images.count - top_of(call) : 0;
    json_t *rows = json_array();
    struct pool_limits pool = {0};
    for (struct profile *profile; (profile = roster_next(&roster, failure)); profile_free(profile))
        json_array_insert_new(rows, 0, process_row(profile, &pool));
    json_t *answer = processes_json(rows, &pool);
    count_omitted(answer, "processes", omitted);
    add_limits(answer, &roster.limits);
    roster_free(&roster);
    return answer;
}

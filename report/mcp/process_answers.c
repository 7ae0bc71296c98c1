/* The tools `perf`, `snapshot` and `processes`. */
#include "report/answers/limits.h"
#include "report/json/json.h"
#include "report/mcp/bound.h"
#include "report/mcp/call.h"

enum { RECORDS_USUAL = 20, ROOM_FOR_PROCESS = 4096 };

static json_t *reading(struct profile *profile, int64_t since, int64_t most) {
    struct records records = records_since(&profile->trace, since, most);
    struct limits limits = {0};
    records_limits(&limits, profile, &records, since);
    json_t *answer = reading_json(&records, &limits);
    free(limits.rows);
    records_free(&records);
    return answer;
}

json_t *answer_perf(const struct tool_call *call, struct subject *subject,
                    struct failure *failure __attribute__((unused))) {
    int64_t since = integer_or(call, "since", 0);
    int64_t most = integer_or(call, "max", RECORDS_USUAL);
    if (is_set(call, "worst")) {
        json_t *answer = reading(subject->profile, since, 0);
        struct records worst = records_worst(&subject->profile->trace, NULL);
        json_object_set_new(answer, "records", records_json(&worst));
        records_free(&worst);
        keep_rows(answer, "records", (size_t)most);
        return answer;
    }
    /* Fewer records are read, not cut afterwards, so that `next` skips none. */
    for (;; most = 3 * most / 4) {
        json_t *answer = reading(subject->profile, since, most);
        if (most == 1 || answer_size(answer) + ROOM_FOR_PROCESS <= ANSWER_BYTES_MAX) return answer;
        json_decref(answer);
    }
}

static bool open_ledger(struct ledger_file *ledger, const struct trace *trace,
                        struct failure *failure) {
    if (trace->fate != FATE_RUNNING)
        return fail(failure, "%s: the process is not running (%s)", trace->path,
                    describe_fate(trace->fate, trace->signal));
    if (!ledger_file_open(ledger, ledger_path_beside(trace->path), true, failure)) return false;
    ledger_file_survey(ledger);
    return true;
}

json_t *answer_snapshot(const struct tool_call *call __attribute__((unused)),
                        struct subject *subject, struct failure *failure) {
    struct ledger_file ledger;
    if (!open_ledger(&ledger, &subject->profile->trace, failure)) return NULL;
    int64_t seq;
    bool good = ledger_file_snapshot(&ledger, NULL, &seq, failure);
    ledger_file_close(&ledger);
    struct profile *profile = good ? profile_load(ledger.path, NULL, failure) : NULL;
    const struct snapshot *taken = profile ? find_snapshot(&profile->trace, seq, failure) : NULL;
    json_t *answer = NULL;
    if (taken) {
        struct moment moment = moment_at(profile, taken);
        answer = json_pack("{sI so}", "seq", (json_int_t)seq, "heap",
                           with_totals(json_object(), &moment.heap));
        add_heap_limits(answer, &moment);
    }
    profile_free(profile);
    return answer;
}

static json_t *process_row(struct profile *profile) {
    struct moment moment = moment_at(profile, trace_last(&profile->trace));
    return with_totals(trace_json(&profile->trace), &moment.heap);
}

static json_t *one_process(const struct tool_call *call __attribute__((unused)),
                           struct subject *subject,
                           struct failure *failure __attribute__((unused))) {
    return json_pack("{s[o] s[]}", "processes", process_row(subject->profile), "limits");
}

json_t *answer_processes(const struct tool_call *call, struct failure *failure) {
    struct selection selection = selection_of(call);
    selection.all_runs = true;
    struct roster roster = {0};
    if (!selection.pid) roster_add(&roster, &selection, failure);
    if (!roster.has_folder) {
        roster_free(&roster);
        return about_subject(call, one_process, failure);
    }
    /* The newest come first, so the page is loaded from its end. */
    size_t skipped = (size_t)integer_or(call, "offset", 0);
    roster.images.count -= skipped < roster.images.count ? skipped : roster.images.count;
    size_t omitted = roster.next =
        roster.images.count > top_of(call) ? roster.images.count - top_of(call) : 0;
    json_t *rows = json_array();
    for (struct profile *profile; (profile = roster_next(&roster, failure)); profile_free(profile))
        json_array_insert_new(rows, 0, process_row(profile));
    json_t *answer = json_pack("{so}", "processes", rows);
    count_omitted(answer, "processes", omitted);
    add_limits(answer, &roster.limits);
    roster_free(&roster);
    return answer;
}

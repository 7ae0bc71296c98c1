/* The tools `perf`, `snapshot` and `processes`. */
#include <sys/stat.h>

#include "report/mcp/answers.h"
#include "report/mcp/bound.h"
#include "report/mcp/call.h"
#include "report/render/json.h"
#include "report/render/render.h"
#include "report/time/records.h"
#include "report/trace/folder.h"

enum { RECORDS_USUAL = 20, ROOM_FOR_LIMITS = 4096 };

static json_t *records_asked_for(const struct tool_call *call, const struct trace *trace) {
    int64_t since = integer_or(call, "since", 0);
    int64_t most = integer_or(call, "max", RECORDS_USUAL);
    if (is_set(call, "worst")) {
        json_t *answer = records_read(trace, since, 0);
        json_t *worst = records_worst(trace, "request");
        json_t *frames = records_worst(trace, "frame");
        for (size_t i = 0, at = 0; i < json_array_size(frames); i++) {
            json_t *frame = json_array_get(frames, i);
            while (at < json_array_size(worst) &&
                   integer_at(json_array_get(worst, at), "wall_us") > integer_at(frame, "wall_us"))
                at++;
            json_array_insert(worst, at, frame);
        }
        json_decref(frames);
        json_object_set_new(answer, "records", worst);
        keep_rows(answer, "records", (size_t)most);
        return answer;
    }
    /* Fewer records are read, not cut afterwards, so that `next` skips none. */
    for (;; most = 3 * most / 4) {
        json_t *answer = records_read(trace, since, most);
        if (most == 1 || answer_size(answer) + ROOM_FOR_LIMITS <= ANSWER_BYTES_MAX) return answer;
        json_decref(answer);
    }
}

static json_t *perf(const struct tool_call *call, struct subject *subject,
                    struct failure *failure __attribute__((unused))) {
    const struct trace *trace = &subject->profile->trace;
    json_t *answer = records_asked_for(call, trace);
    struct timing timing;
    struct limits limits = {0};
    timing_read(&timing, trace);
    if (timing_has_scopes(&timing)) timing_limits(&timing, trace, &limits);
    add_limits(answer, &limits);
    free(limits.rows);
    timing_free(&timing);
    return answer;
}

/* By pid where it can, since only then is the resident set known. */
static bool open_ledger(struct ledger_file *ledger, const struct trace *trace,
                        struct failure *failure) {
    if (trace->fate != FATE_RUNNING)
        return fail(failure, "%s: the process is not running (%s)", trace->path,
                    describe_fate(trace->fate, trace->signal));
    const char *path = ledger_path_beside(trace->path);
    if (ledger_file_of_process(ledger, (pid_t)trace->header.pid, false, failure)) {
        struct stat theirs;
        struct stat ours;
        bool same = stat(ledger->path, &theirs) == 0 && stat(path, &ours) == 0 &&
                    theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino;
        ledger_file_close(ledger);
        if (same) return ledger_file_of_process(ledger, (pid_t)trace->header.pid, true, failure);
    }
    return ledger_file_open(ledger, path, true, failure);
}

static json_t *snapshot(const struct tool_call *call __attribute__((unused)),
                        struct subject *subject, struct failure *failure) {
    struct ledger_file ledger;
    if (!open_ledger(&ledger, &subject->profile->trace, failure)) return NULL;
    int64_t seq;
    bool good = ledger_file_snapshot(&ledger, &seq, failure);
    ledger_file_close(&ledger);
    struct profile *profile = good ? profile_load(ledger.path, NULL, failure) : NULL;
    const struct snapshot *taken = profile ? find_snapshot(&profile->trace, seq, failure) : NULL;
    json_t *answer = NULL;
    if (taken) {
        struct moment moment = moment_at(profile, taken);
        answer = json_pack("{sI so}", "seq", (json_int_t)seq, "heap",
                           with_counts(json_object(), &moment.heap, "peak_bytes"));
        add_moment_limits(answer, &moment);
    }
    profile_free(profile);
    return answer;
}

static json_t *process_row(struct profile *profile) {
    struct moment moment = moment_at(profile, trace_last(&profile->trace));
    return with_counts(trace_json(&profile->trace), &moment.heap, "peak_bytes");
}

static json_t *one_process(const struct tool_call *call __attribute__((unused)),
                           struct subject *subject,
                           struct failure *failure __attribute__((unused))) {
    return json_pack("{s[o]}", "processes", process_row(subject->profile));
}

json_t *answer_processes(const struct tool_call *call, struct failure *failure) {
    struct selection selection = selection_of(call);
    struct folder folder;
    if (selection.pid || !folder_list(&folder, selection.target, failure))
        return about_subject(call, one_process, failure);
    json_t *rows = json_array();
    size_t count = folder.entries.count;
    size_t at = (size_t)integer_or(call, "offset", 0);
    for (; at < count && json_array_size(rows) < top_of(call); at++) {
        struct profile *profile =
            profile_load(folder.entries.rows[count - 1 - at].path, NULL, failure);
        if (profile)
            json_array_append_new(rows, process_row(profile));
        else
            *array_add(&folder.refusals) = failure->text;
        profile_free(profile);
    }
    json_t *answer = json_pack("{so}", "processes", rows);
    if (at < count) count_omitted(answer, "processes", count - at);
    struct limits limits = {0};
    array_each (refusal, &folder.refusals)
        limits_add(&limits, "trace_unreadable", "left out: %s", *refusal);
    add_limits(answer, &limits);
    free(limits.rows);
    folder_free(&folder);
    return answer;
}

json_t *answer_perf(const struct tool_call *call, struct failure *failure) {
    return about_subject(call, perf, failure);
}

json_t *answer_snapshot(const struct tool_call *call, struct failure *failure) {
    return about_subject(call, snapshot, failure);
}

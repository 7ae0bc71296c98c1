#include "report/export/export.h"

#include <string.h>
#include <strings.h>

#include "report/answers/pool_limits.h"

#define FORMATS(X) X(pprof) X(folded) X(chrome) X(prometheus) X(csv)
#define DECLARE(name) extern const struct format name##_format;
#define ADDRESS(name) &name##_format,
FORMATS(DECLARE)

const struct format *format_named(const char *name) {
    static const struct format *const formats[] = {FORMATS(ADDRESS)};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(name, formats[i]->name) == 0) return formats[i];
    return NULL;
}

int64_t moment_unix_us(const struct moment *moment) {
    return wrapping_add(moment->profile->trace.header.start_unix_us, moment->snapshot->time_us, 1);
}

const struct limits *exporter_own_limits(struct exporter *exporter, const struct moment *moment) {
    if (exporter->has_own) return &exporter->own;
    const struct export_request *request = exporter->request;
    exporter->own.count = 0;
    answer_limits(&exporter->own, moment, request->format->figures);
    if (request->by && is_table_of_time(request->by)) time_asked_limits(&exporter->own, moment);
    exporter->has_own = true;
    return &exporter->own;
}

static bool list_targets(struct exporter *exporter, struct roster *roster,
                         struct failure *failure) {
    struct selection selection = exporter->request->selection;
    for (char **target = exporter->request->targets; (selection.target = *target); target++) {
        roster->other_traces = 0;
        if (!roster_add(roster, &selection, failure)) return false;
        if (roster->other_traces)
            limits_add(&exporter->limits, LIMIT_OTHER_RUNS,
                       "%s: %s of earlier runs left out; --all-runs adds them", *target,
                       format_counted((int64_t)roster->other_traces, "trace"));
    }
    return true;
}

static bool add_process(struct exporter *exporter, struct pool_limits *pool,
                        struct profile *profile, bool any_running, struct failure *failure) {
    const struct export_request *request = exporter->request;
    const struct snapshot *snapshot =
        find_labelled(&profile->trace, request->seq, request->label, failure);
    if (!snapshot) return false;
    struct moment moment = moment_at(profile, snapshot);
    if (any_running && profile->trace.fate != FATE_RUNNING && request->seq == SEQ_DEFAULT &&
        !request->label) {
        moment_empty(&moment);
        limits_add(&exporter->limits, LIMIT_ENDED_NOT_LIVE,
                   "processes that have ended add their allocations, but no live bytes");
    }
    exporter->has_own = false;
    request->format->add(exporter, &moment);
    exporter->processes++;
    pool_limits_add(pool, &moment, exporter_own_limits(exporter, &moment));
    moment_free(&moment);
    return true;
}

struct limits exporter_close(struct exporter *exporter) {
    free(exporter->state);
    free(exporter->own.rows);
    return exporter->limits;
}

bool export_write(FILE *stream, const struct export_request *request, struct limits *limits,
                  struct failure *failure) {
    struct exporter exporter = {
        .request = request, .stream = stream, .state = xcalloc(1, request->format->state_size)};
    struct roster roster = {0};
    struct pool_limits pool = {0};
    bool listed = list_targets(&exporter, &roster, failure);
    bool any_running = roster_any_running(&roster);
    for (struct profile *profile; listed && (profile = roster_next(&roster, failure));) {
        if (!add_process(&exporter, &pool, profile, any_running, failure))
            roster_leave_out(&roster, failure);
        profile_free(profile);
    }
    pool_limits_finish(&pool, NULL, &exporter.limits);
    if (exporter.processes > 1 &&
        (request->format->has_peaks || request->value == COUNTER_AT_PEAK_BYTES))
        limits_add(
            &exporter.limits, LIMIT_PEAK_OF_MANY,
            "bytes at the peak are summed over processes, each at its own peak, and so may be "
            "more than they ever held at once");
    limits_merge(&exporter.limits, &roster.limits);
    request->format->finish(&exporter);
    bool good = listed && !roster.failed && exporter.processes;
    roster_free(&roster);
    *limits = exporter_close(&exporter);
    return good;
}

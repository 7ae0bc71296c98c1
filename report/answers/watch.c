#include "report/answers/watch.h"

#include "report/answers/limits.h"
#include "report/base/progress.h"
#include "report/query/sites.h"

double watch_rate(const struct watch *watch, int64_t now, int64_t before) {
    return watch->seconds > 0 ? (double)wrapping_add(now, before, -1) / watch->seconds : 0;
}

struct counts history_of(const struct history *history, uint32_t id) {
    uint32_t position = map_get(&history->by_id, id);
    return position ? history->counts.rows[position - 1] : (struct counts){0};
}

static void history_free(struct history *history) {
    free(history->counts.rows);
    map_free(&history->by_id);
    *history = (struct history){0};
}

static void remember(struct history *history, const struct cells *cells) {
    history_free(history);
    array_each (cell, cells)
        *array_keyed(&history->counts, &history->by_id, cell->id) = cell->counts;
}

static bool same_calls(const struct stacks *a, const struct stacks *b) {
    if (a->modules.count != b->modules.count || a->calls.count != b->calls.count) return false;
    for (size_t i = 0; i < a->calls.count; i++)
        if (a->calls.rows[i].address != b->calls.rows[i].address ||
            a->calls.rows[i].module != b->calls.rows[i].module ||
            a->calls.rows[i].name != b->calls.rows[i].name)
            return false;
    return true;
}

/* Naming calls is the slow part, and a program soon stops making new ones, so names are kept. */
static bool renew(struct profile *profile, struct trace *trace) {
    struct stacks fresh = {0};
    stacks_load(&fresh, trace, &profile->limits);
    bool same = same_calls(&profile->stacks, &fresh);
    if (same) {
        __typeof__(fresh.nodes) old = profile->stacks.nodes;
        profile->stacks.nodes = fresh.nodes;
        fresh.nodes = old;
        trace_free(&profile->trace);
        profile->trace = *trace;
        sites_close(profile->sites);
        profile->sites = sites_open(profile);
    }
    stacks_free(&fresh);
    return same;
}

static void make_previous(struct watch *watch) {
    remember(&watch->previous, &watch->moment.cells);
    watch->previous_heap = watch->moment.heap;
    timing_free(&watch->previous_timing);
    watch->previous_timing = timing_at(&watch->profile->trace, watch->moment.snapshot);
}

bool watch_read(struct watch *watch, struct failure *failure) {
    struct ledger_file ledger;
    if (!ledger_file_of_process(&ledger, watch->pid, false, failure)) return false;
    double now = monotonic_seconds();
    struct trace trace;
    bool good = trace_load_ledger(&trace, &ledger, failure);
    trace.seen_as = watch->pid;
    ledger_file_close(&ledger);
    if (!good) {
        trace_free(&trace);
        return false;
    }
    if (ledger.path != watch->ledger_path) watch_free(watch);
    bool first = !watch->profile;
    if (!first) make_previous(watch);
    watch->seconds = first ? 0 : now - watch->read_at;
    watch->read_at = now;
    watch->ledger_path = ledger.path;

    moment_free(&watch->moment);
    timing_free(&watch->timing);
    if (first || !renew(watch->profile, &trace)) {
        profile_free(watch->profile);
        watch->profile = profile_of(&trace, NULL);
    }
    watch->moment = moment_at(watch->profile, trace_last(&watch->profile->trace));
    moment_cells(&watch->moment);
    watch->timing = timing_at(&watch->profile->trace, watch->moment.snapshot);
    watch->limits.count = 0;
    answer_limits(&watch->limits, &watch->moment, OF_ALL_HEAP | OF_SCOPES | OF_HOSTCALLS);
    if (first) {
        remember(&watch->first, &watch->moment.cells);
        make_previous(watch);
    }
    return true;
}

const struct limits *watch_limits(struct watch *watch) {
    limits_merge(&watch->limits, &watch->profile->limits);
    return &watch->limits;
}

void watch_free(struct watch *watch) {
    moment_free(&watch->moment);
    timing_free(&watch->timing);
    timing_free(&watch->previous_timing);
    profile_free(watch->profile);
    history_free(&watch->first);
    history_free(&watch->previous);
    free(watch->limits.rows);
    *watch = (struct watch){.pid = watch->pid};
}

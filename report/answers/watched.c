#include "report/answers/watched.h"

#include "report/query/sites.h"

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

static void make_previous(struct watched *process) {
    remember(&process->previous, &process->moment.cells);
    process->previous_heap = process->moment.heap;
    timing_free(&process->previous_timing);
    process->previous_timing = timing_at(&process->profile->trace, process->moment.snapshot);
}

bool watched_read(struct watched *process, const struct ledger_file *ledger, bool first_of_watch,
                  struct failure *failure) {
    struct trace trace;
    if (!trace_load_ledger(&trace, ledger, failure)) {
        trace_free(&trace);
        return false;
    }
    trace.seen_as = ledger->residence.pid;
    if (process->profile) make_previous(process);
    process->ledger_path = ledger->path;
    process->read = true;

    moment_free(&process->moment);
    timing_free(&process->timing);
    if (!process->profile || !renew(process->profile, &trace)) {
        profile_free(process->profile);
        process->profile = profile_of(&trace, NULL);
    }
    process->moment = moment_at(process->profile, trace_last(&process->profile->trace));
    moment_cells(&process->moment);
    process->timing = timing_at(&process->profile->trace, process->moment.snapshot);
    if (first_of_watch) {
        process->from_first = true;
        remember(&process->first, &process->moment.cells);
        make_previous(process);
    }
    return true;
}

void watched_end(struct watched *process) {
    make_previous(process);
    process->ended = true;
    moment_empty(&process->moment);
    array_each (cell, &process->moment.cells)
        cell->counts.live_bytes = cell->counts.live_blocks = 0;
}

void watched_free(struct watched *process) {
    moment_free(&process->moment);
    timing_free(&process->timing);
    timing_free(&process->previous_timing);
    profile_free(process->profile);
    history_free(&process->first);
    history_free(&process->previous);
    free(process);
}

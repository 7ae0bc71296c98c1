#include "report/query/profile.h"

#include <fnmatch.h>
#include <string.h>

#include <unistd.h>

#include "report/query/retag.h"
#include "report/query/sites.h"

struct profile *profile_of(struct trace *trace, const struct rules *rules) {
    struct profile *profile = xcalloc(1, sizeof *profile);
    profile->trace = *trace;
    profile->rules = rules;
    *trace = (struct trace){0};
    return profile;
}

struct profile *profile_load(const char *target, const struct rules *rules,
                             struct failure *failure) {
    pid_t pid = access(target, F_OK) == 0 ? 0 : parse_pid(target);
    struct ledger_file ledger = {.path = target};
    if (pid && !ledger_file_of_process(&ledger, pid, false, failure)) return NULL;
    ledger_file_close(&ledger);
    struct trace trace;
    bool good = trace_load(&trace, ledger.path, ledger.residence, failure);
    if (good) return profile_of(&trace, rules);
    trace_free(&trace);
    return NULL;
}

void profile_need_stacks(struct profile *profile) {
    if (profile->symbols) return;
    stacks_load(&profile->stacks, &profile->trace, &profile->limits);
    profile->symbols = symbols_open(&profile->trace, &profile->stacks, &profile->limits);
    profile->sites = sites_open(profile);
    if (profile->rules) profile->retagger = retagger_open(profile);
}

void profile_drop_stacks(struct profile *profile) {
    retagger_close(profile->retagger);
    sites_close(profile->sites);
    symbols_close(profile->symbols);
    stacks_free(&profile->stacks);
    profile->retagger = NULL;
    profile->sites = NULL;
    profile->symbols = NULL;
    profile->stacks = (struct stacks){0};
}

void profile_free(struct profile *profile) {
    if (!profile) return;
    profile_drop_stacks(profile);
    trace_free(&profile->trace);
    free(profile->limits.rows);
    free(profile);
}

const struct place *stack_next(struct stack_walk *walk) {
    if (walk->place && walk->place->inlined) return ++walk->place;
    if (!walk->node || !walk->calls_left) return NULL;
    struct node node = walk->profile->stacks.nodes.rows[walk->node];
    walk->node = node.parent;
    walk->calls_left--;
    return walk->place = symbols_places(walk->profile->symbols, node.call);
}

const char may_be_thinned[] =
    "; it may have been thinned away, as a trace passed its cap (--trace-max)";

const struct snapshot *find_snapshot(const struct trace *trace, int64_t seq,
                                     struct failure *failure) {
    if (seq == SEQ_DEFAULT) return trace_last(trace);
    const struct snapshot *snapshot = trace_snapshot(trace, seq);
    if (!snapshot && trace->thinned && seq > 0 && seq < trace_last(trace)->seq) {
        const struct snapshot *next = trace->snapshots.rows;
        while (next->seq < seq) next++;
        fail(failure,
             "%s: snapshot %lld was thinned away, as the trace passed its cap (--trace-max); the "
             "nearest are %lld and %lld",
             trace->path, (long long)seq, (long long)next[-1].seq, (long long)next->seq);
    } else if (!snapshot) {
        fail(failure, "%s: no snapshot %lld; its snapshots run from 0 to %lld", trace->path,
             (long long)seq, (long long)trace_last(trace)->seq);
    }
    return snapshot;
}

static bool is_time(const char *label) {
    return label && fnmatch("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*", label, 0) == 0;
}

void nearest_consider(struct nearest *nearest, const char *label) {
    if (!is_time(nearest->wanted) || !is_time(label)) return;
    if (strcmp(label, nearest->wanted) < 0) {
        if (!nearest->before || strcmp(label, nearest->before) > 0) nearest->before = label;
    } else if (!nearest->after || strcmp(label, nearest->after) < 0) {
        nearest->after = label;
    }
}

const char *nearest_text(const struct nearest *nearest) {
    if (nearest->before && nearest->after)
        return name_printf("; the nearest are `%s` and `%s`", nearest->before, nearest->after);
    const char *only = nearest->before ?: nearest->after;
    return only ? name_printf("; the nearest is `%s`", only) : "";
}

const struct snapshot *find_labelled(const struct trace *trace, int64_t seq, const char *label,
                                     struct failure *failure) {
    if (!label) return find_snapshot(trace, seq, failure);
    for (size_t i = trace->snapshots.count; i; i--)
        if (trace->snapshots.rows[i - 1].label == label) return &trace->snapshots.rows[i - 1];
    struct nearest nearest = {.wanted = label};
    array_each (snapshot, &trace->snapshots) nearest_consider(&nearest, snapshot->label);
    fail(failure, "%s: no snapshot is labelled `%s`%s%s", trace->path, label,
         trace->thinned ? may_be_thinned : "", nearest_text(&nearest));
    return NULL;
}

struct moment moment_at(struct profile *profile, const struct snapshot *snapshot) {
    struct moment moment = {.profile = profile,
                            .snapshot = snapshot,
                            .peak = trace_peak(&profile->trace, snapshot),
                            .heap = snapshot->heap};
    moment.heap.at_peak_bytes = moment.peak->heap.at_peak_bytes;
    return moment;
}

static void drop_held(struct counts *counts) {
    counts->left_bytes = counts->live_bytes;
    for (enum counter id = 0; id < COUNTER_COUNT; id++)
        if (counters[id].traits & COUNTS_HELD) counts->of[id] = 0;
}

void moment_empty(struct moment *moment) {
    moment->emptied = true;
    drop_held(&moment->heap);
}

void moment_leave_peak(struct moment *moment) {
    moment->off_peak = true;
    moment->heap.at_peak_bytes = 0;
}

struct counts moment_share(const struct moment *moment, const struct snapshot *source,
                           struct counts counts) {
    struct counts share = source == moment->snapshot ? counts : (struct counts){0};
    share.at_peak_bytes = source == moment->peak && !moment->off_peak ? counts.at_peak_bytes : 0;
    if (moment->emptied) drop_held(&share);
    return share;
}

static void add_cells(struct moment *moment, const struct snapshot *source) {
    struct profile *profile = moment->profile;
    size_t first = moment->cells.count;
    cells_load(&moment->cells, &profile->trace, &profile->stacks, source, &profile->limits);
    for (size_t i = first; i < moment->cells.count; i++)
        moment->cells.rows[i].counts = moment_share(moment, source, moment->cells.rows[i].counts);
}

const struct cells *moment_cells(struct moment *moment) {
    if (!moment->has_cells) {
        profile_need_stacks(moment->profile);
        add_cells(moment, moment->snapshot);
        if (moment->peak != moment->snapshot) add_cells(moment, moment->peak);
        moment->has_cells = true;
    }
    return &moment->cells;
}

void moment_free(struct moment *moment) {
    free(moment->cells.rows);
    moment->cells = (struct cells){0};
    moment->has_cells = false;
}

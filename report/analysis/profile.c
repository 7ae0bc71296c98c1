#include "report/analysis/profile.h"

#include <string.h>

#include "report/analysis/estimate.h"
#include "report/analysis/retag.h"
#include "report/analysis/sites.h"

struct profile *profile_of(struct trace *trace, const struct rules *rules) {
    struct profile *profile = xcalloc(1, sizeof *profile);
    profile->trace = *trace;
    profile->rules = rules;
    *trace = (struct trace){0};
    return profile;
}

struct profile *profile_load(const char *path, const struct rules *rules, struct failure *failure) {
    struct trace trace;
    if (trace_load(&trace, path, failure)) return profile_of(&trace, rules);
    trace_free(&trace);
    return NULL;
}

void profile_need_stacks(struct profile *profile) {
    if (profile->symbols) return;
    stacks_load(&profile->stacks, &profile->trace, &profile->limits);
    profile->symbols = symbols_open(&profile->stacks, profile->trace.root, &profile->limits);
    profile->sites = sites_open(profile);
    if (profile->rules) profile->retagger = retagger_open(profile);
}

void profile_free(struct profile *profile) {
    if (!profile) return;
    retagger_close(profile->retagger);
    sites_close(profile->sites);
    symbols_close(profile->symbols);
    stacks_free(&profile->stacks);
    trace_free(&profile->trace);
    free(profile->limits.rows);
    free(profile);
}

struct moment moment_at(struct profile *profile, const struct snapshot *snapshot) {
    struct moment moment = {.profile = profile,
                            .snapshot = snapshot,
                            .peak = trace_peak(&profile->trace, snapshot),
                            .heap = snapshot->heap};
    moment.heap.at_peak_bytes = moment.peak->heap.at_peak_bytes;
    return moment;
}

struct counts moment_share(const struct moment *moment, const struct snapshot *source,
                           struct counts counts) {
    struct counts share = source == moment->snapshot ? counts : (struct counts){0};
    share.at_peak_bytes = source == moment->peak ? counts.at_peak_bytes : 0;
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

void moment_limits(const struct moment *moment, struct limits *limits) {
    const struct profile *profile = moment->profile;
    estimate_limit(limits, profile->trace.header.sample_bytes, &moment->heap);
    limits_merge(limits, &profile->trace.limits);
    const json_t *rows = json_object_get(moment->snapshot->line, "limits");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        struct limit limit = {name_at(row, "code"), name_at(row, "text")};
        if (!profile->rules || strcmp(limit.code, "rule_unmatched") != 0) limits_put(limits, limit);
    }
    limits_merge(limits, &profile->limits);
}

void moment_free(struct moment *moment) {
    free(moment->cells.rows);
    moment->cells = (struct cells){0};
    moment->has_cells = false;
}

#include "report/export/samples.h"

#include <string.h>

#include "report/analysis/narrow.h"
#include "report/base/progress.h"

enum { PROGRESS_STEP = 256 };

struct counts source_counts(const struct source *source, struct counts counts) {
    if (source->gone) counts.live_bytes = counts.live_blocks = 0;
    return counts;
}

int64_t source_time_us(const struct source *source) {
    return wrapping_add(source->moment.profile->trace.header.start_unix_us,
                        integer_at(source->moment.snapshot->line, "time_us"), 1);
}

int64_t value_of(const struct counts *counts, enum export_value value) {
    const int64_t values[] = {
        [VALUE_LIVE] = counts->live_bytes,    [VALUE_BLOCKS] = counts->live_blocks,
        [VALUE_PEAK] = counts->at_peak_bytes, [VALUE_ALLOCS] = counts->allocs,
        [VALUE_BYTES] = counts->alloc_bytes,  [VALUE_TEMPORARY] = counts->temporary};
    return values[value];
}

static bool is_empty(const struct counts *counts) {
    static const struct counts none;
    return memcmp(counts, &none, sizeof none) == 0;
}

void each_sample(struct exporter *exporter, struct source *source,
                 void (*visit)(struct exporter *exporter, const struct sample *sample)) {
    struct profile *profile = source->moment.profile;
    const struct cells *cells = moment_cells(&source->moment);
    struct thread_names threads = thread_names_of(&source->moment);
    struct counts rest = source_counts(source, source->moment.heap);
    for (size_t i = 0; i < cells->count; i++) {
        if (i % PROGRESS_STEP == 0) progress_show("writing stacks", i, cells->count);
        const struct cell *cell = &cells->rows[i];
        struct sample sample = {profile, cell->node, cell_tag(profile, cell),
                                thread_name(&threads, cell->thread),
                                source_counts(source, cell->counts)};
        counts_add(&rest, &sample.counts, -1);
        if (!is_empty(&sample.counts)) visit(exporter, &sample);
    }
    thread_names_free(&threads);
    if (is_empty(&rest)) return;
    const char *nobody = name_of("(unattributed)");
    visit(exporter, &(struct sample){profile, 0, nobody, nobody, rest});
    limits_add(&profile->limits, "rows_missing",
               "the stacks of %s don't add up to its totals; the rest is (unattributed)",
               profile->trace.path);
}

/* A process's heap as the formats with stacks want it: counts by stack, tag and thread. */
#pragma once

#include "report/export/export.h"

struct sample {
    struct profile *profile;
    uint32_t node; /* 0 for what lost lines leave unattributed */
    const char *tag, *thread;
    struct counts counts;
};

/* The samples sum to source_counts of the heap. One may come twice, with counts to be added. */
void each_sample(struct exporter *exporter, struct source *source,
                 void (*visit)(struct exporter *exporter, const struct sample *sample));

/* What a row of the source adds to an export. */
struct counts source_counts(const struct source *source, struct counts counts);
/* Unix time of its snapshot, or of its start where that is not known. */
int64_t source_time_us(const struct source *source);
int64_t value_of(const struct counts *counts, enum export_value value);

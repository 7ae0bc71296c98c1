/* Folded stacks, as flamegraph.pl, inferno and speedscope read them: "main;load;grow 4096". */
#include <string.h>

#include "report/export/paths.h"
#include "report/export/samples.h"

struct folded {
    struct paths paths;
    struct table lines; /* a row's `node` is its path, and its name the root above that */
};

static const char *root_of(const char *by, const struct sample *sample) {
    if (!*by) return NULL;
    if (strcmp(by, "tag") == 0) return sample->tag;
    return strcmp(by, "thread") == 0 ? sample->thread : sample->profile->trace.header.program;
}

static void add_sample(struct exporter *exporter, const struct sample *sample) {
    struct folded *folded = exporter->state;
    if (!value_of(&sample->counts, exporter->request->value)) return;
    struct row row = {
        .tally = {.name = root_of(exporter->request->by, sample), .counts = sample->counts},
        .node = path_of_node(&folded->paths, sample->profile, sample->node)};
    row.key = key_join(key_join(0, row.node), (uintptr_t)row.tally.name);
    table_add(&folded->lines, &row, 1);
}

static void add(struct exporter *exporter, struct source *source) {
    paths_begin_profile(&((struct folded *)exporter->state)->paths);
    each_sample(exporter, source, add_sample);
}

static void finish(struct exporter *exporter) {
    struct folded *folded = exporter->state;
    array_each (line, &folded->lines) {
        char *text = path_text(&folded->paths, line->node);
        if (line->tally.name) fprintf(exporter->stream, "[%s];", path_step(line->tally.name));
        fprintf(exporter->stream, "%s %lld\n", text,
                (long long)value_of(&line->tally.counts, exporter->request->value));
        free(text);
    }
    if (!folded->lines.count)
        limits_add(&exporter->limits, "nothing_to_export",
                   "every stack has 0 of this value; try --value peak or --value allocs");
    table_free(&folded->lines);
    paths_free(&folded->paths);
}

const struct format folded_format = {.name = "folded",
                                     .groupings = {"tag", "thread", "program"},
                                     .takes_value = true,
                                     .state_size = sizeof(struct folded),
                                     .add = add,
                                     .finish = finish};

/* Folded stacks, as flamegraph.pl, inferno and speedscope read them: "main;load;grow 4096". */
#include "report/export/export.h"
#include "report/export/paths.h"

struct folded {
    struct paths paths;
    struct table lines;
};

static void add(struct exporter *exporter, struct moment *moment) {
    struct folded *folded = exporter->state;
    const struct export_request *request = exporter->request;
    struct query query = {.keys =
                              KEY(BY_PATH) | (*request->by ? KEY(grouping_named(request->by)) : 0),
                          .threads = THREADS_BY_NAME,
                          .tree = paths_tree(&folded->paths),
                          .with_any = 1U << request->value};
    query_add(&folded->lines, &query, moment, 1);
}

static void finish(struct exporter *exporter) {
    struct folded *folded = exporter->state;
    const struct export_request *request = exporter->request;
    array_each (line, &folded->lines) {
        char *text = path_text(&folded->paths, line->branch);
        if (*request->by)
            fprintf(exporter->stream, "[%s];", path_step(line->names[grouping_named(request->by)]));
        fprintf(exporter->stream, "%s %lld\n", text, (long long)line->counts.of[request->value]);
        free(text);
    }
    if (!folded->lines.count)
        limits_add(&exporter->limits, LIMIT_NOTHING_TO_EXPORT,
                   "every stack has 0 of this value; try --value peak or --value allocs");
    table_free(&folded->lines);
    paths_free(&folded->paths);
}

const struct format folded_format = {.name = "folded",
                                     .groupings = {"tag", "thread", "program"},
                                     .takes_value = true,
                                     .figures = OF_ALL_HEAP,
                                     .state_size = sizeof(struct folded),
                                     .add = add,
                                     .finish = finish};

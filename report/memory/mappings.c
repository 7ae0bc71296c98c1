#include "report/analysis/retag.h"
#include "report/analysis/sites.h"
#include "report/memory/figures.h"
#include "report/memory/memory.h"
#include "tagger/format/memory.h"

enum { KIND = CELL_NAMING_COLUMNS, CALLS, BYTES_MAPPED, LIVE, AT_PEAK };

/* CPython's, before and since 3.10. */
enum { OLD_ARENA_BYTES = 256 << 10, ARENA_BYTES = 1 << 20 };

static bool is_python(const char *name) {
    return starts_with(name, "python") || starts_with(name, "libpython");
}

/* Distributions strip the function's name, so arenas are also known by their maker and size. */
static bool is_python_arena(const struct row *row, const char *tag) {
    const struct counts *counts = &row->tally.counts;
    if (!row->place) return is_python(tag) && counts->at_peak_bytes >= ARENA_BYTES;
    int64_t size = counts->allocs ? counts->alloc_bytes / counts->allocs : 0;
    return (size == ARENA_BYTES || size == OLD_ARENA_BYTES) &&
           (is_python(row->place->module) || starts_with(row->place->function, "_PyObject_Arena") ||
            starts_with(row->place->function, "_PyMem_Arena"));
}

static void add_to(int64_t *sum, int64_t bytes) {
    *sum = sane_figure(*sum + bytes);
}

static void add_row(struct mappings *mappings, struct profile *profile, const json_t *columns) {
    struct cell cell = cell_named_by(columns, &profile->stacks);
    struct row row = {.tally = {.name = name_of("(inherited)"),
                                .counts = {.allocs = figure_in(columns, CALLS),
                                           .alloc_bytes = figure_in(columns, BYTES_MAPPED),
                                           .live_bytes = figure_in(columns, LIVE),
                                           .at_peak_bytes = figure_in(columns, AT_PEAK)}}};
    const char *tag = profile->retagger ? retagger_tag(profile->retagger, &cell)
                                        : trace_tag_name(&profile->trace, cell.tag);
    if (!tag) tag = name_of("(unknown)");
    table_add_named(&mappings->tags, tag, &row.tally.counts);
    if (cell.thread) {
        row.place = site_of(profile->sites, cell.node);
        row.tally.name = row.place->function;
        row.profile = profile;
        row.node = cell.node;
        row.key = site_key(row.place);
    }
    table_add(&mappings->sites, &row, 1);
    row.key = cell.thread ? (uint64_t)cell.node + 1 : 0;
    table_add(&mappings->stacks, &row, 1);

    int64_t live_bytes = row.tally.counts.live_bytes;
    int64_t kind = figure_in(columns, KIND);
    add_to(&mappings->live_bytes, live_bytes);
    add_to(kind == MAPPING_ANONYMOUS ? &mappings->anonymous_bytes
           : kind == MAPPING_SHARED  ? &mappings->shared_bytes
                                     : &mappings->file_bytes,
           live_bytes);
    if (!cell.thread) add_to(&mappings->inherited_bytes, live_bytes);
    if (kind != MAPPING_ANONYMOUS || !is_python_arena(&row, tag)) return;
    add_to(&mappings->python_arena_bytes, live_bytes);
    add_to(&mappings->python_arena_peak_bytes, row.tally.counts.at_peak_bytes);
}

int64_t mapped_bytes_at(const struct snapshot *snapshot) {
    const json_t *rows = json_object_get(json_object_get(snapshot->line, "mapped"), "rows");
    int64_t bytes = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        add_to(&bytes, figure_in(json_array_get(rows, i), LIVE));
    return bytes;
}

struct mappings mappings_at(struct profile *profile, const struct snapshot *snapshot) {
    const json_t *mapped = json_object_get(snapshot->line, "mapped");
    const json_t *rows = json_object_get(mapped, "rows");
    struct mappings mappings = {.peak_bytes = figure_at(mapped, "peak_bytes")};
    if (json_array_size(rows)) profile_need_stacks(profile);
    for (size_t i = 0; i < json_array_size(rows); i++)
        add_row(&mappings, profile, json_array_get(rows, i));
    table_sort(&mappings.tags, MEASURE_LIVE);
    table_sort(&mappings.sites, MEASURE_LIVE);
    table_sort(&mappings.stacks, MEASURE_LIVE);
    if (mappings.python_arena_peak_bytes < mappings.python_arena_bytes)
        mappings.python_arena_peak_bytes = mappings.python_arena_bytes;
    if (mappings.python_arena_peak_bytes)
        limits_add(&profile->limits, "python_arenas",
                   "Python's small objects are in its own arenas, not in the heap's figures; run "
                   "with PYTHONMALLOC=malloc to count each one");
    return mappings;
}

void mappings_free(struct mappings *mappings) {
    table_free(&mappings->tags);
    table_free(&mappings->sites);
    table_free(&mappings->stacks);
}

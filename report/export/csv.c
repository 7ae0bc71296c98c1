/* CSV (RFC 4180) for spreadsheets. By default a row for each tag, thread and site that occur
 * together, which suits a pivot table. Each column of counts sums to the whole heap. */
#include <string.h>

#include "report/analysis/sites.h"
#include "report/export/paths.h"
#include "report/export/samples.h"
#include "report/render/text.h"
#include "report/time/timing.h"

/* What tells a row from the others. Columns that --by leaves out are zero. */
struct names {
    const char *program, *tag, *thread, *function, *module, *file;
    int line;
    uint32_t path;
};

struct csv {
    struct table table; /* a row's `node` is its index in `names` */
    ARRAY(struct names) names;
    struct paths paths;
    bool tag, thread, site, stack, entries;
};

/* A spreadsheet runs a cell that starts with one of these, quoted or not. */
static bool looks_like_formula(const char *text) {
    static const char *const starts[] = {"=", "+", "-", "@", "=", "+", "-", "@"};
    text += strspn(text, " ");
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(text, starts[i])) return true;
    return false;
}

/* Where semicolons separate cells, what follows one starts a cell too. */
static void write_text(FILE *stream, const char *text) {
    fputc('"', stream);
    for (const char *at = text; *at; at++) {
        if ((at == text || at[-1] == ';') && looks_like_formula(at + strspn(at, "\"")))
            fputc('\'', stream);
        if (*at == '"') fputc('"', stream);
        fputc(*at, stream);
    }
    fputs("\",", stream);
}

static void write_name(FILE *stream, const char *name) {
    write_text(stream, name ? printable(name) : "");
}

static void write_numbers(FILE *stream, const int64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "%lld%s", (long long)numbers[i], i + 1 < count ? "," : "\r\n");
}

static void add_sample(struct exporter *exporter, const struct sample *sample) {
    struct csv *csv = exporter->state;
    struct names names = {.program = sample->profile->trace.header.program,
                          .tag = csv->tag ? sample->tag : NULL,
                          .thread = csv->thread ? sample->thread : NULL};
    if (csv->site) {
        const struct place *site = site_of(sample->profile->sites, sample->node);
        names.function = site->function;
        names.module = site->module;
        names.file = site->file;
        names.line = site->line;
    }
    if (csv->stack) names.path = path_of_node(&csv->paths, sample->profile, sample->node);

    const char *texts[] = {names.program,  names.tag,    names.thread,
                           names.function, names.module, names.file};
    struct row row = {.key = key_join(key_join(0, names.path), (uint64_t)names.line),
                      .tally = {.name = names.program, .counts = sample->counts},
                      .node = (uint32_t)csv->names.count};
    for (size_t i = 0; i < COUNT_OF(texts); i++) row.key = key_join(row.key, (uintptr_t)texts[i]);
    if (table_add(&csv->table, &row, 1)->node == row.node) *array_add(&csv->names) = names;
}

/* Percentiles can't be added, so each process keeps rows of its own. */
static void write_entries(struct exporter *exporter, const struct moment *moment) {
    struct profile *profile = moment->profile;
    FILE *stream = exporter->stream;
    if (!exporter->processes)
        fputs("program,kind,scope,name,unit,pid,count,total,self,p50,p99,worst,allocs,alloc_"
              "bytes\r\n",
              stream);
    struct timing timing;
    timing_read_at(&timing, &profile->trace, moment->snapshot);
    array_each (entry, &timing.entries) {
        const char *texts[] = {profile->trace.header.program, entry->kind, entry->scope,
                               entry->name, entry->in_instructions ? "instructions" : "ns"};
        for (size_t i = 0; i < COUNT_OF(texts); i++) write_name(stream, texts[i]);
        int64_t numbers[] = {profile->trace.header.pid,
                             entry->count,
                             entry->total,
                             entry->self,
                             entry->p50,
                             entry->p99,
                             entry->worst,
                             entry->allocs,
                             entry->alloc_bytes};
        write_numbers(stream, numbers, COUNT_OF(numbers));
    }
    timing_limits(&timing, &profile->trace, &exporter->limits);
    timing_free(&timing);
}

static void add(struct exporter *exporter, struct source *source) {
    struct csv *csv = exporter->state;
    const char *by = exporter->request->by;
    csv->tag = !*by || strcmp(by, "tag") == 0;
    csv->thread = !*by || strcmp(by, "thread") == 0;
    csv->site = !*by || strcmp(by, "site") == 0;
    csv->stack = strcmp(by, "stack") == 0;
    csv->entries = strcmp(by, "entry") == 0;
    paths_begin_profile(&csv->paths);
    if (csv->entries)
        write_entries(exporter, &source->moment);
    else
        each_sample(exporter, source, add_sample);
}

static void write_row(FILE *stream, const struct csv *csv, const struct row *row) {
    const struct names *names = &csv->names.rows[row->node];
    write_name(stream, names->program);
    if (csv->tag) write_name(stream, names->tag);
    if (csv->thread) write_name(stream, names->thread);
    if (csv->site) {
        write_name(stream, names->function);
        write_name(stream, names->module);
        write_name(stream, names->file);
        if (names->file) fprintf(stream, "%d", names->line);
        fputc(',', stream);
    }
    if (csv->stack) {
        char *text = path_text(&csv->paths, names->path);
        write_text(stream, text);
        free(text);
    }
    const struct counts *counts = &row->tally.counts;
    int64_t numbers[] = {counts->live_bytes, counts->live_blocks, counts->at_peak_bytes,
                         counts->allocs,     counts->alloc_bytes, counts->temporary};
    write_numbers(stream, numbers, COUNT_OF(numbers));
}

static void finish(struct exporter *exporter) {
    struct csv *csv = exporter->state;
    if (exporter->processes && !csv->entries)
        fprintf(
            exporter->stream,
            "program,%s%s%s%slive_bytes,live_blocks,at_peak_bytes,allocs,alloc_bytes,temporary\r\n",
            csv->tag ? "tag," : "", csv->thread ? "thread," : "",
            csv->site ? "function,module,file,line," : "", csv->stack ? "stack," : "");
    table_sort(&csv->table,
               exporter->request->value == VALUE_PEAK ? MEASURE_AT_PEAK : MEASURE_LIVE);
    array_each (row, &csv->table) write_row(exporter->stream, csv, row);
    table_free(&csv->table);
    free(csv->names.rows);
    paths_free(&csv->paths);
}

const struct format csv_format = {.name = "csv",
                                  .groupings = {"tag", "thread", "site", "stack", "entry"},
                                  .state_size = sizeof(struct csv),
                                  .add = add,
                                  .finish = finish};

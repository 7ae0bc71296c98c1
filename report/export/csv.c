/* CSV (RFC 4180) for spreadsheets. By default a row for each tag, thread and site that occur
 * together, which suits a pivot table. Each column of counts sums to the whole heap. */
#include <string.h>

#include "report/answers/time.h"
#include "report/base/printable.h"
#include "report/export/export.h"
#include "report/export/paths.h"

struct csv {
    struct table table;
    struct paths paths;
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
    fputc('"', stream);
}

/* With the comma after it. */
static void write_name(FILE *stream, const char *name) {
    write_text(stream, printable(name ?: ""));
    fputc(',', stream);
}

static void write_numbers(FILE *stream, const int64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "%s%lld", i ? "," : "", (long long)numbers[i]);
}

/* Percentiles can't be added, so each process keeps rows of its own. */
static void write_entries(struct exporter *exporter, const struct moment *moment) {
    const struct trace *trace = &moment->profile->trace;
    FILE *stream = exporter->stream;
    if (!exporter->processes)
        fputs("program,kind,scope,name,unit,pid,count,total,self,p50,p99,worst,allocs,alloc_bytes,"
              "class,untimed\r\n",
              stream);
    struct timing timing = timing_at(trace, moment->snapshot);
    array_each (entry, &timing.entries) {
        const char *texts[] = {trace->header.program, entry->kind_name, entry->scope, entry->name,
                               entry->in_instructions ? "instructions" : "ns"};
        for (size_t i = 0; i < COUNT_OF(texts); i++) write_name(stream, texts[i]);
        int64_t costs[] = {entry->total, entry->self, entry->p50, entry->p99, entry->worst};
        write_numbers(stream, (int64_t[]){trace->header.pid, entry->count}, 2);
        for (size_t i = 0; i < COUNT_OF(costs); i++) {
            fputc(',', stream);
            if (costs[i] != COST_UNKNOWN && !entry_is_untimed(entry))
                write_numbers(stream, &costs[i], 1);
        }
        fputc(',', stream);
        write_numbers(stream, (int64_t[]){entry->allocs, entry->alloc_bytes}, 2);
        fputc(',', stream);
        write_name(stream, entry->class_name);
        write_numbers(stream, &entry->untimed, 1);
        fputs("\r\n", stream);
    }
    timing_free(&timing);
}

static void write_requests(struct exporter *exporter, const struct moment *moment) {
    const struct trace *trace = &moment->profile->trace;
    FILE *stream = exporter->stream;
    if (!exporter->processes)
        fputs("program,name,pid,count,total_us,running_us,p50_us,p99_us,worst_us,allocs,"
              "alloc_bytes,live_bytes,partial,unsure\r\n",
              stream);
    struct timing timing = timing_within(moment, exporter_own_limits(exporter, moment));
    array_each (named, &timing.requests.names) {
        const struct spread *times = &named->times;
        write_name(stream, trace->header.program);
        write_name(stream, times->name);
        int64_t numbers[] = {trace->header.pid,
                             times->count,
                             times->total_us,
                             named->running_us,
                             times->p50_us,
                             times->p99_us,
                             times->worst_us,
                             named->allocs,
                             named->alloc_bytes,
                             moment->emptied ? 0 : named->live_bytes,
                             named->sight >= SIGHT_PARTIAL,
                             named->sight == SIGHT_UNSURE};
        write_numbers(stream, numbers, COUNT_OF(numbers));
        fputs("\r\n", stream);
    }
    timing_free(&timing);
}

/* The groupings that have columns after the program's; none for the tables of time. */
static unsigned keys_of(const char *by) {
    if (!*by) return groupings_usual();
    if (is_table_of_time(by)) return 0;
    return grouping_named(by) == BY_STACK ? KEY(BY_PATH) : KEY(grouping_named(by));
}

static void add(struct exporter *exporter, struct moment *moment) {
    struct csv *csv = exporter->state;
    unsigned keys = keys_of(exporter->request->by);
    struct query query = {.keys = keys | KEY(BY_PROGRAM),
                          .threads = THREADS_BY_NAME,
                          .tree = paths_tree(&csv->paths),
                          .with_any = ~0U};
    if (keys)
        query_add(&csv->table, &query, moment, 1);
    else if (strcmp(exporter->request->by, "request") == 0)
        write_requests(exporter, moment);
    else
        write_entries(exporter, moment);
}

static void write_heading(FILE *stream, unsigned keys) {
    fputs("program", stream);
    for (enum grouping by = 0; by < GROUPING_COUNT; by++)
        if (keys & KEY(by))
            fprintf(stream, ",%s",
                    by == BY_SITE   ? "function,module,file,line"
                    : by == BY_PATH ? "stack"
                                    : groupings[by].word);
    for (enum counter id = 0; id < COUNTER_COUNT; id++) fprintf(stream, ",%s", counters[id].key);
    fputs("\r\n", stream);
}

static void write_row(FILE *stream, struct csv *csv, unsigned keys, const struct row *row) {
    write_name(stream, row->names[BY_PROGRAM]);
    for (enum grouping by = 0; by < GROUPING_COUNT; by++) {
        if (!(keys & KEY(by))) continue;
        char *text = by == BY_PATH ? path_text(&csv->paths, row->branch)
                                   : xstrdup(printable(row->names[by]));
        write_text(stream, text);
        free(text);
        fputc(',', stream);
        if (by != BY_SITE) continue;
        const struct place *site = row->site ?: &(struct place){0};
        write_name(stream, site->module);
        write_name(stream, site->file);
        if (site->file) fprintf(stream, "%d", site->line);
        fputc(',', stream);
    }
    write_numbers(stream, row->counts.of, COUNTER_COUNT);
    fputs("\r\n", stream);
}

static void finish(struct exporter *exporter) {
    struct csv *csv = exporter->state;
    unsigned keys = keys_of(exporter->request->by);
    if (exporter->processes && keys) write_heading(exporter->stream, keys);
    table_sort(&csv->table, exporter->request->value);
    array_each (row, &csv->table) write_row(exporter->stream, csv, keys, row);
    table_free(&csv->table);
    paths_free(&csv->paths);
}

const struct format csv_format = {
    .name = "csv",
    .groupings = {"tag", "thread", "site", "stack", "entry", "request"},
    .has_peaks = true,
    .figures = OF_ALL_HEAP,
    .state_size = sizeof(struct csv),
    .add = add,
    .finish = finish};

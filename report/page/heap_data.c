/* Long lists are written as columns of numbers, which are small and quick to parse. */
#include "report/page/heap_data.h"

#include <inttypes.h>

#include "report/page/shares.h"
#include "report/render/json.h"

/* Writes the text, then an array of `value`, an expression of `row`, for each row. */
#define write_column(stream, text, array, value)                                              \
    do {                                                                                      \
        fputs(text "[", stream);                                                              \
        array_each (row, array)                                                               \
            fprintf(stream, "%s%" PRId64, row == (array)->rows ? "" : ",", (int64_t)(value)); \
        fputc(']', stream);                                                                   \
    } while (0)

static json_t *places_json(const struct places *places, bool with_lines) {
    json_t *rows = json_array();
    array_each (place, places) json_array_append_new(rows, place_json(*place, with_lines));
    return rows;
}

static json_t *names_json(const struct shares *shares) {
    json_t *tags = json_array();
    json_t *threads = json_array();
    array_each (row, &shares->tags) json_array_append_new(tags, text_json(row->tally.name));
    array_each (row, &shares->threads) json_array_append_new(threads, row_json(row, BY_THREAD));
    return json_pack("{so so so so}", "tags", tags, "threads", threads, "sites",
                     places_json(&shares->sites, true), "functions",
                     places_json(&shares->tree.functions, false));
}

static void write_shares(FILE *stream, const struct shares *shares) {
    write_column(stream, "{\"branch\":", shares, row->branch);
    write_column(stream, ",\"site\":", shares, row->site);
    write_column(stream, ",\"tag\":", shares, row->tag);
    write_column(stream, ",\"thread\":", shares, row->thread);
    write_column(stream, ",\"at_peak_bytes\":", shares, row->counts.at_peak_bytes);
    write_column(stream, ",\"allocs\":", shares, row->counts.allocs);
    write_column(stream, ",\"alloc_bytes\":", shares, row->counts.alloc_bytes);
    write_column(stream, ",\"temporary\":", shares, row->counts.temporary);
    fputc('}', stream);
}

void write_heap_data(FILE *stream, struct summary *summary) {
    struct shares shares;
    shares_make(&shares, summary);
    fputs("{\"names\":", stream);
    write_value(stream, names_json(&shares));
    write_column(stream, ",\"branches\":{\"parent\":", &shares.tree.branches, row->parent);
    write_column(stream, ",\"function\":", &shares.tree.branches, row->function);
    write_column(stream, "},\"changes\":{\"share\":", &shares.changes, row->share);
    write_column(stream, ",\"bytes\":", &shares.changes, row->bytes);
    write_column(stream, ",\"ends\":", &shares.change_ends, *row);
    fputs("},\"shares\":", stream);
    write_shares(stream, &shares);
    fputc('}', stream);
    shares_free(&shares);
}

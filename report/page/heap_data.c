/* Long lists are written as columns of numbers, which are small and quick to parse. */
#include <inttypes.h>

#include "report/json/values.h"
#include "report/page/page.h"

/* Writes the text, then an array of `value`, an expression of `row`, for each row. */
#define write_column(stream, text, array, value)                                              \
    do {                                                                                      \
        fputs(text "[", stream);                                                              \
        array_each (row, array)                                                               \
            fprintf(stream, "%s%" PRId64, row == (array)->rows ? "" : ",", (int64_t)(value)); \
        fputc(']', stream);                                                                   \
    } while (0)

/* The names that columns refer to by position. */
struct dictionary {
    json_t *rows;
    struct map positions;
};

/* The key's position. `value` is evaluated only if the key is new. */
#define position_of(dictionary, key, value)                            \
    ({                                                                 \
        uint32_t position_ = map_number(&(dictionary).positions, key); \
        if (position_ == json_array_size((dictionary).rows))           \
            json_array_append_new((dictionary).rows, value);           \
        position_;                                                     \
    })

static json_t *thread_json(const struct thread *thread) {
    return json_pack("{so sI sI sb}", "name", text_json(thread->name), "tid",
                     (json_int_t)thread->tid, "count", (json_int_t)thread->count, "finished",
                     thread->finished);
}

static json_t *site_json(const struct row *row) {
    struct place nowhere = {.function = row->names[BY_SITE], .module = ""};
    return place_json(row->site ?: &nowhere, true);
}

void write_heap_data(FILE *stream, const struct shares *shares) {
    struct dictionary tags = {.rows = json_array()}, threads = {.rows = json_array()},
                      sites = {.rows = json_array()}, functions = {.rows = json_array()};
    write_column(stream, "{\"branches\":{\"parent\":", &shares->tree.branches, row->parent);
    write_column(stream, ",\"function\":", &shares->tree.branches,
                 row->function ? position_of(functions, place_key(row->function, false),
                                             place_json(row->function, false))
                               : 0);
    write_column(stream, "},\"changes\":{\"share\":", &shares->changes, row->share);
    write_column(stream, ",\"bytes\":", &shares->changes, row->bytes);
    write_column(stream, ",\"ends\":", &shares->steps, row->changes_end);
    const struct table *table = &shares->table;
    write_column(stream, "},\"shares\":{\"branch\":", table, row->branch);
    write_column(stream, ",\"site\":", table,
                 position_of(sites, row->site ? place_key(row->site, true) : 0, site_json(row)));
    write_column(stream, ",\"tag\":", table,
                 position_of(tags, (uintptr_t)row->names[BY_TAG], text_json(row->names[BY_TAG])));
    write_column(stream, ",\"thread\":", table,
                 position_of(threads, row->thread.key, thread_json(&row->thread)));
    /* What is held at a snapshot follows from the changes. */
    for (enum counter id = 0; id < COUNTER_COUNT; id++) {
        if (counters[id].traits & COUNTS_HELD) continue;
        fprintf(stream, ",\"%s\":", counters[id].key);
        write_column(stream, "", table, row->counts.of[id]);
    }
    fputs("},\"names\":", stream);
    write_value(stream, json_pack("{so so so so}", "tags", tags.rows, "threads", threads.rows,
                                  "sites", sites.rows, "functions", functions.rows));
    fputc('}', stream);
    map_free(&tags.positions);
    map_free(&threads.positions);
    map_free(&sites.positions);
    map_free(&functions.positions);
}

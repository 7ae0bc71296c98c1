#include "report/query/table.h"

#include <string.h>

struct row *table_add(struct table *table, const struct row *row, int sign) {
    /* Moving rows discards the index. */
    if (!table->index.count)
        array_each (old, table) map_number(&table->index, old->key);
    size_t before = table->count;
    struct row *merged = array_keyed(table, &table->index, row->key);
    if (table->count > before) {
        *merged = *row;
        merged->counts = (struct counts){0};
    }
    counts_add(&merged->counts, &row->counts, sign);
    return merged;
}

const struct row *table_find(const struct table *table, const char *name) {
    array_each (row, table)
        if (row->name == name) return row;
    return NULL;
}

static int by_size(const void *left, const void *right, void *measure) {
    const struct row *a = left, *b = right;
    const enum counter ranks[] = {*(enum counter *)measure, COUNTER_LEFT_BYTES,
                                  COUNTER_AT_PEAK_BYTES, COUNTER_ALLOC_BYTES};
    int order = 0;
    for (size_t i = 0; i < COUNT_OF(ranks) && !order; i++)
        order = ORDER(magnitude(b->counts.of[ranks[i]]), magnitude(a->counts.of[ranks[i]]));
    return order ?: strcmp(a->name, b->name) ?: ORDER(a->thread.id, b->thread.id) ?: ORDER(a->node, b->node);
}

void table_sort(struct table *table, enum counter measure) {
    map_free(&table->index);
    if (table->count) qsort_r(table->rows, table->count, sizeof *table->rows, by_size, &measure);
}

static int by_names(const void *left, const void *right) {
    const struct row *a = left, *b = right;
    return strcmp(a->name, b->name) ?: by_size(a, b, &(enum counter){COUNTER_LIVE_BYTES});
}

void table_order(struct table *table, enum counter measure, bool by_name) {
    table_sort(table, measure);
    if (by_name) array_sort(table, by_names);
}

void table_drop_empty(struct table *table) {
    size_t kept = 0;
    array_each (row, table)
        if (!counts_are_zero(&row->counts)) table->rows[kept++] = *row;
    table->count = kept;
    map_free(&table->index);
}

struct counts table_sum(const struct table *table, size_t first) {
    struct counts sum = {0};
    for (size_t i = first; i < table->count; i++) counts_add(&sum, &table->rows[i].counts, 1);
    return sum;
}

void table_free(struct table *table) {
    free(table->rows);
    map_free(&table->index);
    *table = (struct table){0};
}

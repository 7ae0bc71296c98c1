#include "report/analysis/table.h"

#include <string.h>

struct row *table_add(struct table *table, const struct row *row, int sign) {
    uint32_t *slot = map_slot(&table->index, row->key);
    if (!*slot) {
        struct row *added = array_add(table);
        *added = *row;
        added->tally.counts = (struct counts){0};
        *slot = (uint32_t)table->count;
    }
    struct row *merged = &table->rows[*slot - 1];
    counts_add(&merged->tally.counts, &row->tally.counts, sign);
    return merged;
}

struct row *table_add_named(struct table *table, const char *name, const struct counts *counts) {
    struct row row = {.key = (uintptr_t)name, .tally = {.name = name, .counts = *counts}};
    return table_add(table, &row, 1);
}

const struct row *table_find(const struct table *table, uint64_t key) {
    uint32_t position = map_get(&table->index, key);
    return position ? &table->rows[position - 1] : NULL;
}

static int by_size(const void *left, const void *right, void *context) {
    const struct row *a = left;
    const struct row *b = right;
    const struct counts *x = &a->tally.counts;
    const struct counts *y = &b->tally.counts;
    enum measure measure = *(const enum measure *)context;
    int order = ORDER(magnitude(measured(y, measure)), magnitude(measured(x, measure)));
    if (!order) order = ORDER(magnitude(y->at_peak_bytes), magnitude(x->at_peak_bytes));
    if (!order) order = ORDER(magnitude(y->alloc_bytes), magnitude(x->alloc_bytes));
    if (!order && a->tally.name != b->tally.name) order = strcmp(a->tally.name, b->tally.name);
    if (!order) order = ORDER(a->tally.id, b->tally.id);
    return order ? order : ORDER(a->node, b->node);
}

void table_sort(struct table *table, enum measure measure) {
    map_free(&table->index);
    if (table->count) qsort_r(table->rows, table->count, sizeof *table->rows, by_size, &measure);
}

struct counts table_sum(const struct table *table, size_t first) {
    struct counts sum = {0};
    for (size_t i = first; i < table->count; i++) counts_add(&sum, &table->rows[i].tally.counts, 1);
    return sum;
}

void table_free(struct table *table) {
    free(table->rows);
    map_free(&table->index);
    *table = (struct table){0};
}

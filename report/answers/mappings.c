#include "report/answers/memory.h"

/* CPython's, before and since 3.10; and the unit in which its mimalloc maps. */
enum { OLD_ARENA_BYTES = 256 << 10, ARENA_BYTES = 1 << 20, SEGMENT_BYTES = 32 << 20 };

/* Distributions strip the function's name, so arenas are known by their maker and size. What a
 * child inherited has only its tag. */
static bool is_python_arena(struct profile *profile, const struct cell *cell) {
    const struct counts *counts = &cell->counts;
    if (cell->mapping_kind != MAPPING_ANONYMOUS) return false;
    if (!cell->node) {
        const char *tag = trace_tag_name(&profile->trace, cell->tag);
        array_each (module, &profile->trace.modules)
            if (module->is_python && module->name == tag)
                return counts->at_peak_bytes >= ARENA_BYTES;
        return false;
    }
    int64_t size = counts->allocs ? counts->alloc_bytes / counts->allocs : 0;
    if (size != ARENA_BYTES && size != OLD_ARENA_BYTES && (!size || size % SEGMENT_BYTES))
        return false;
    profile_need_stacks(profile);
    const struct stacks *stacks = &profile->stacks;
    if (cell->node >= stacks->nodes.count) return false;
    uint32_t call = stacks->nodes.rows[cell->node].call;
    const struct module *module = &stacks->modules.rows[stacks->calls.rows[call].module];
    if (module->is_python) return true;
    const char *function = symbols_function(profile->symbols, call)->function;
    return starts_with(function, "_PyObject_Arena") || starts_with(function, "_PyMem_Arena") ||
           (module->interprets && size == ARENA_BYTES);
}

static void add_to(int64_t *sum, int64_t bytes) {
    *sum = sane_figure(*sum + bytes);
}

static struct counts arenas_of(const struct moment *moment, bool with_inherited) {
    struct counts arenas = {0};
    array_each (cell, &moment->snapshot->mapped) {
        if ((!cell->thread && !with_inherited) || !is_python_arena(moment->profile, cell)) continue;
        add_to(&arenas.live_bytes, cell->counts.live_bytes);
        add_to(&arenas.at_peak_bytes, cell->counts.at_peak_bytes);
    }
    if (arenas.at_peak_bytes < arenas.live_bytes) arenas.at_peak_bytes = arenas.live_bytes;
    return arenas;
}

struct counts python_arenas_at(const struct moment *moment) {
    return arenas_of(moment, true);
}

static void add_totals(struct mappings *sum, const struct moment *moment, bool with_inherited) {
    struct counts arenas = arenas_of(moment, with_inherited);
    add_to(&sum->python_arenas.at_peak_bytes, arenas.at_peak_bytes);
    int64_t peak_bytes = moment->snapshot->mapped_peak_bytes;
    array_each (cell, &moment->snapshot->mapped) {
        int64_t bytes = cell->counts.live_bytes;
        if (!cell->thread && !with_inherited) peak_bytes -= cell->counts.at_peak_bytes;
        if (moment->emptied || (!cell->thread && !with_inherited)) continue;
        add_to(&sum->live_bytes, bytes);
        add_to(cell->mapping_kind == MAPPING_ANONYMOUS ? &sum->anonymous_bytes
               : cell->mapping_kind == MAPPING_SHARED  ? &sum->shared_bytes
                                                       : &sum->file_bytes,
               bytes);
        if (!cell->thread) add_to(&sum->inherited_bytes, bytes);
    }
    add_to(&sum->peak_bytes, sane_figure(peak_bytes));
    if (!moment->emptied) add_to(&sum->python_arenas.live_bytes, arenas.live_bytes);
}

static void add_rows(struct mappings *sum, enum grouping by, const struct moment *moment,
                     bool with_inherited) {
    if (!moment->snapshot->mapped.count) return;
    struct grouper grouper =
        grouper_open(&(struct query){.keys = KEY(by), .of_mappings = true}, moment);
    array_each (cell, &moment->snapshot->mapped) {
        struct cell share = *cell;
        if (moment->emptied) share.counts.live_bytes = 0;
        if (cell->thread || with_inherited) grouper_add(&grouper, &sum->tables[by], &share, 1);
    }
    grouper_close(&grouper);
}

void mappings_add(struct mappings *sum, struct moment *moment, bool with_inherited) {
    add_totals(sum, moment, with_inherited);
    add_rows(sum, BY_TAG, moment, with_inherited);
    add_rows(sum, BY_SITE, moment, with_inherited);
    add_rows(sum, BY_STACK, moment, with_inherited);
}

void mappings_sort(struct mappings *mappings) {
    for (size_t i = 0; i < GROUPING_COUNT; i++)
        table_sort(&mappings->tables[i], COUNTER_LIVE_BYTES);
}

struct mappings mappings_at(struct moment *moment) {
    struct mappings mappings = {0};
    mappings_add(&mappings, moment, true);
    mappings_sort(&mappings);
    return mappings;
}

void mappings_free(struct mappings *mappings) {
    for (size_t i = 0; i < GROUPING_COUNT; i++) table_free(&mappings->tables[i]);
}

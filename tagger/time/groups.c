#include "tagger/time/groups.h"

#include "tagger/time/arithmetic.h"

void groups_open(struct groups *groups) {
    *groups = (struct groups){.memory = REGION(TIME_CELLS_MAX * sizeof(struct group)),
                              .cell_before = REGION(TIME_CELLS_MAX * sizeof(uint32_t))};
}

void groups_close(struct groups *groups) {
    region_close(&groups->memory);
    region_close(&groups->cell_before);
}

static struct group *group_at(void *groups, uint32_t id) {
    return &((struct groups *)groups)->rows[id - 1];
}

static uint64_t key_of(void *groups, uint32_t id) {
    return group_at(groups, id)->key.word;
}

static tree_link *branches_of(void *groups, uint32_t id) {
    return group_at(groups, id)->branches;
}

static uint32_t make(void *context, uint64_t key) {
    struct groups *groups = context;
    groups->rows[groups->count] = (struct group){.key.word = key};
    return ++groups->count;
}

static void add_cell(struct group *group, const struct time_cell *cell, uint8_t class) {
#define ADD(field) group->field = saturating_sum(group->field, LOAD_RELAXED(cell->field))
    ADD(count);
    ADD(total);
    ADD(self);
    ADD(errors);
    ADD(bytes);
    ADD(cpu_ns);
    ADD(abandoned);
#undef ADD
    amount allocated = amount_load(&cell->allocated);
    group->allocs = saturating_sum(group->allocs, (uint64_t)allocated[BLOCKS]);
    group->alloc_bytes = saturating_sum(group->alloc_bytes, (uint64_t)allocated[BYTES]);
    group->worst = larger(group->worst, LOAD_RELAXED(cell->worst));
    uint64_t cost = LOAD_RELAXED(cell->total) ?: LOAD_RELAXED(cell->count);
    if (class == group->class) {
        group->class_lead = saturating_sum(group->class_lead, cost);
    } else if (cost < group->class_lead) {
        group->class_lead -= cost;
    } else {
        group->class_lead = cost - group->class_lead;
        group->class = class;
    }
}

bool groups_collect(struct groups *groups, const struct ledger_view *view, grouping_rule *rule) {
    uint32_t cells = view_count(view, SECTION_TIME_CELLS);
    groups->count = 0;
    STORE_RELAXED(groups->root, 0);
    if (!region_reach(&groups->memory, cells * sizeof(struct group)) ||
        !region_reach(&groups->cell_before, cells * sizeof(uint32_t)))
        return false;
    groups->rows = (struct group *)groups->memory.start;
    for (uint32_t id = 1; id < cells; id++) {
        const struct time_cell *cell = &view->time_cells[id];
        union time_key key = {.word = LOAD_ACQUIRE(cell->key)};
        uint8_t class = key.class;
        bool used = LOAD_RELAXED(cell->count) || LOAD_RELAXED(cell->abandoned);
        if (!key.word || !used || !rule(view, &key)) continue;
        struct group *group =
            group_at(groups, tree_intern(&groups->root, key.word,
                                         (struct tree_records){key_of, branches_of, make}, groups));
        add_cell(group, cell, class);
        ((uint32_t *)groups->cell_before.start)[id] = group->last_cell;
        group->last_cell = id;
    }
    return true;
}

void groups_histogram(const struct groups *groups, const struct ledger_view *view,
                      const struct group *group, struct histogram *histogram) {
    *histogram = (struct histogram){0};
    for (uint32_t id = group->last_cell; id; id = ((uint32_t *)groups->cell_before.start)[id]) {
        for (unsigned octave = 0; octave < CELL_OCTAVES; octave++) {
            uint32_t index = LOAD_ACQUIRE(view->time_cells[id].octaves[octave]);
            if (!index || index >= view_count(view, SECTION_OCTAVES)) continue;
            for (unsigned i = 0; i < OCTAVE_BUCKETS; i++)
                histogram_add(histogram, octave * OCTAVE_BUCKETS + i,
                              LOAD_RELAXED(view->octaves[index].buckets[i]));
        }
    }
}

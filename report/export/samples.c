#include "report/export/samples.h"

static uint32_t location_of(struct samples *samples, const struct module *module, uint64_t address,
                            const struct place *places) {
    uint64_t key = key_join(key_join(0, (uintptr_t)module->path), (uintptr_t)module->build_id);
    key = key_join(key_join(key, address), place_key(places, true));
    struct location *location = array_keyed(&samples->locations, &samples->locations_by_key, key);
    if (!location->places) {
        size_t count = 1;
        while (places[count - 1].inlined) count++;
        size_t size = count * sizeof *places;
        *location = (struct location){*module, address, xmemdup(places, size, size)};
    }
    return (uint32_t)(location - samples->locations.rows);
}

static uint32_t node_of(struct samples *samples, uint32_t parent, uint32_t location) {
    struct node *node = array_keyed(&samples->nodes, &samples->nodes_by_key,
                                    key_join(key_join(0, parent), location));
    *node = (struct node){.parent = parent, .call = location};
    return (uint32_t)(node - samples->nodes.rows) + 1;
}

static uint32_t root_named(struct samples *samples, const char *name) {
    struct place place = {.function = name_of(name)};
    return node_of(samples, 0, location_of(samples, &(struct module){0}, 0, &place));
}

static void merge(struct sample_list *list, struct map *index, struct sample sample) {
    uint64_t key = key_join(key_join(0, sample.node), (uintptr_t)sample.tag);
    key = key_join(key_join(key, (uintptr_t)sample.thread), (uintptr_t)sample.program);
    struct sample *sum = array_keyed(list, index, key);
    counts_add(&sample.counts, &sum->counts, 1);
    *sum = sample;
}

/* For each of the process's nodes that a row needs, the node here. The caller frees it. */
static uint32_t *add_stacks(struct samples *samples, struct profile *profile,
                            const struct table *rows) {
    const struct stacks *stacks = &profile->stacks;
    uint32_t *nodes = xcalloc(stacks->nodes.count, sizeof *nodes);
    uint32_t *locations = xcalloc(stacks->calls.count, sizeof *locations); /* plus one */
    array_each (row, rows)
        for (uint32_t id = row->node; id && !nodes[id]; id = stacks->nodes.rows[id].parent)
            nodes[id] = 1;
    for (uint32_t id = 1; id < stacks->nodes.count; id++) {
        if (!nodes[id]) continue;
        struct node node = stacks->nodes.rows[id];
        const struct call *call = &stacks->calls.rows[node.call];
        if (!locations[node.call])
            locations[node.call] =
                1 + location_of(samples, &stacks->modules.rows[call->module], call->address,
                                symbols_places(profile->symbols, node.call));
        nodes[id] = node_of(samples, nodes[node.parent], locations[node.call] - 1);
    }
    free(locations);
    return nodes;
}

void samples_add(struct samples *samples, struct moment *moment) {
    struct profile *profile = moment->profile;
    const char *program = profile->trace.header.program;
    profile_need_stacks(profile);
    array_each (module, &profile->stacks.modules)
        if (module->name == program)
            *array_keyed(&samples->programs, &samples->programs_by_path, (uintptr_t)module->path) =
                *module;
    struct query query = {.keys = KEY(BY_TAG) | KEY(BY_THREAD) | KEY(BY_STACK),
                          .threads = THREADS_BY_NAME,
                          .with_any = ~0U};
    struct table rows = query_table(&query, moment);
    uint32_t *nodes = add_stacks(samples, profile, &rows);
    array_each (row, &rows)
        merge(&samples->all, &samples->by_key,
              (struct sample){.node =
                                  row->node ? nodes[row->node] : root_named(samples, "(no stack)"),
                              .tag = row->names[BY_TAG],
                              .thread = row->names[BY_THREAD],
                              .program = program,
                              .counts = row->counts});
    free(nodes);
    table_free(&rows);
}

static int by_weight(const void *left, const void *right) {
    const struct sample *a = left, *b = right;
    return ORDER(b->weight, a->weight) ?: ORDER(a->node, b->node);
}

void samples_rank(struct samples *samples) {
    for (enum counter id = 0; id < COUNTER_COUNT; id++) {
        double total = 1;
        array_each (sample, &samples->all) total += (double)magnitude(sample->counts.of[id]);
        array_each (sample, &samples->all) {
            double share = (double)magnitude(sample->counts.of[id]) / total;
            if (share > sample->weight) sample->weight = share;
        }
    }
    array_sort(&samples->all, by_weight);
}

struct sample_list samples_fold(struct samples *samples, size_t whole, enum fold fold) {
    struct sample_list list = {0};
    struct map index = {0};
    uint32_t root = root_named(samples, "(small stacks)");
    const char *other = name_of("(other)");
    for (size_t i = 0; i < samples->all.count; i++) {
        struct sample sample = samples->all.rows[i];
        if (i >= whole) {
            uint32_t innermost = samples->nodes.rows[sample.node - 1].call;
            sample.node = fold == FOLD_TO_CALL ? node_of(samples, root, innermost) : root;
            if (fold >= FOLD_TO_TAG) sample.thread = other;
            if (fold >= FOLD_TO_NOTHING) sample.tag = sample.program = other;
        }
        merge(&list, &index, sample);
    }
    map_free(&index);
    return list;
}

void samples_free(struct samples *samples) {
    array_each (location, &samples->locations) free(location->places);
    free(samples->locations.rows);
    free(samples->all.rows);
    free(samples->nodes.rows);
    free(samples->programs.rows);
    map_free(&samples->by_key);
    map_free(&samples->locations_by_key);
    map_free(&samples->nodes_by_key);
    map_free(&samples->programs_by_path);
}

#include "tagger/time/times.h"

#include "tagger/time/requests.h"

struct node_links {
    tree_link branches[2];
};

bool times_open(struct times *times, struct heap *heap, struct entries *entries,
                const struct time_options *options) {
    region_close(&times->node_links);
    region_close(&times->requests);
    uint64_t requests = LOAD_RELAXED(times->requests_begun);
    uint64_t keepers = LOAD_RELAXED(times->keepers_begun);
    *times = (struct times){.heap = heap,
                            .entries = entries,
                            .options = *options,
                            .node_links = REGION(SCOPES_MAX * sizeof(struct node_links)),
                            .requests = REGION(REQUESTS_OPEN_MAX * sizeof(struct request)),
                            .requests_begun = requests,
                            .parents_requests = requests,
                            .keepers_begun = keepers};
    if (ledger_next(&heap->ledger, SECTION_TIMING, 1) != 0) return false;
    struct timing_record *timing = heap->ledger.view.timing;
    timing->ring_size = options->ring_size;
    timing->cost = (uint8_t)options->cost;
    timing->hostcall_cpu = options->hostcall_cpu;
    ledger_commit(&heap->ledger, SECTION_TIMING, 1);
    return true;
}

static struct ledger *ledger_of(void *times) {
    return &((struct times *)times)->heap->ledger;
}

static uint64_t cell_key(void *times, uint32_t id) {
    return LOAD_RELAXED(ledger_of(times)->view.time_cells[id].key);
}

static tree_link *cell_branches(void *times, uint32_t id) {
    return ledger_of(times)->view.time_cells[id].branches;
}

static uint32_t make_cell(void *context, uint64_t word) {
    const struct times *times = context;
    struct ledger *ledger = ledger_of(context);
    if (!entries_publish(times->entries, ledger, (union time_key){.word = word}.entry)) return 0;
    uint32_t id = ledger_claim(ledger, SECTION_TIME_CELLS);
    if (id) STORE_RELEASE(ledger->view.time_cells[id].key, word);
    return id;
}

struct time_cell *times_cell(struct times *times, union time_key key) {
    uint32_t id = tree_intern(&times->first_cell, key.word,
                              (struct tree_records){cell_key, cell_branches, make_cell}, times);
    if (id) return &ledger_of(times)->view.time_cells[id];
    ledger_limit(ledger_of(times), "untimed", NULL,
                 "the ledger had no room for more timings, so some calls are missing from them");
    return NULL;
}

static uint64_t node_key(void *times, uint32_t id) {
    const struct scope_record *node = &ledger_of(times)->view.scopes[id];
    return (uint64_t)node->parent << 16 | node->entry;
}

static tree_link *node_branches(void *times, uint32_t id) {
    return ((struct node_links *)((struct times *)times)->node_links.start)[id].branches;
}

static uint32_t make_node(void *context, uint64_t key) {
    struct times *times = context;
    struct ledger *ledger = ledger_of(context);
    uint32_t id = ledger_claim(ledger, SECTION_SCOPES);
    if (!id || !region_reach(&times->node_links, (id + 1) * sizeof(struct node_links))) return 0;
    struct scope_record node = {.parent = (uint16_t)(key >> 16), .entry = (uint16_t)key};
    const struct entry_record *entry = entries_at(times->entries, node.entry);
    uint8_t kind = LOAD_RELAXED(entry->kind);
    if (kind == ENTRY_SPAN || kind == ENTRY_ENDPOINT || kind == ENTRY_TIMER)
        node.tag = ledger_tag(ledger, entry->name);
    else if (node.parent)
        node.tag = ledger->view.scopes[node.parent].tag;
    ledger->view.scopes[id] = node;
    return id;
}

uint16_t times_node(struct times *times, uint16_t parent, uint16_t entry) {
    return (uint16_t)tree_intern(&times->first_node, (uint64_t)parent << 16 | entry,
                                 (struct tree_records){node_key, node_branches, make_node}, times);
}

uint32_t times_add_octave(struct times *times, struct time_cell *cell, unsigned octave) {
    uint32_t id = ledger_claim(ledger_of(times), SECTION_OCTAVES);
    STORE_RELEASE(cell->octaves[octave], id);
    return id;
}

void times_count_whole(struct times *times, union time_key key, uint64_t cost, amount allocated) {
    struct time_cell *cell = times_cell(times, key);
    if (!cell) return;
    times_count(times, cell, cost);
    counter_saturate(&cell->total, cost);
    counter_saturate(&cell->self, cost);
    amount_add(&cell->allocated, allocated);
}

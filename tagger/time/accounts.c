#include "tagger/time/accounts.h"

#include "tagger/time/requests.h"

struct node_links {
    tree_link branches[2];
};

bool time_accounts_open(struct time_accounts *accounts, struct heap *heap, struct entries *entries,
                        const struct time_options *options) {
    region_close(&accounts->node_links);
    region_close(&accounts->requests);
    uint64_t requests = LOAD_RELAXED(accounts->requests_begun);
    uint64_t stopwatches = LOAD_RELAXED(accounts->stopwatches_begun);
    *accounts =
        (struct time_accounts){.heap = heap,
                               .entries = entries,
                               .options = *options,
                               .node_links = REGION(SCOPES_MAX * sizeof(struct node_links)),
                               .requests = REGION(REQUESTS_OPEN_MAX * sizeof(struct request)),
                               .requests_begun = requests,
                               .parents_requests = requests,
                               .stopwatches_begun = stopwatches};
    if (ledger_next(&heap->ledger, SECTION_TIMING, 1) != 0) return false;
    struct timing_record *timing = heap->ledger.view.timing;
    timing->ring_size = options->ring_size;
    timing->cost = (uint8_t)options->cost;
    timing->hostcall_cpu = options->hostcall_cpu;
    timing->hostcalls_off = options->hostcalls_off;
    ledger_commit(&heap->ledger, SECTION_TIMING, 1);
    return true;
}

static struct ledger *ledger_of(void *accounts) {
    return &((struct time_accounts *)accounts)->heap->ledger;
}

static uint64_t cell_key(void *accounts, uint32_t id) {
    return LOAD_RELAXED(ledger_of(accounts)->view.time_cells[id].key);
}

static tree_link *cell_branches(void *accounts, uint32_t id) {
    return ledger_of(accounts)->view.time_cells[id].branches;
}

static uint32_t make_cell(void *context, uint64_t word) {
    const struct time_accounts *accounts = context;
    struct ledger *ledger = ledger_of(context);
    if (!entries_publish(accounts->entries, ledger, (union time_key){.word = word}.entry)) return 0;
    uint32_t id = ledger_claim(ledger, SECTION_TIME_CELLS);
    if (id) STORE_RELEASE(ledger->view.time_cells[id].key, word);
    return id;
}

struct time_cell *time_accounts_cell(struct time_accounts *accounts, union time_key key) {
    uint32_t id = tree_intern(&accounts->first_cell, key.word,
                              (struct tree_records){cell_key, cell_branches, make_cell}, accounts);
    if (id) return &ledger_of(accounts)->view.time_cells[id];
    ledger_limit(ledger_of(accounts), LIMIT_UNTIMED, NULL,
                 "the ledger had no room for more timings, so some calls are missing from them");
    return NULL;
}

static uint64_t node_key(void *accounts, uint32_t id) {
    const struct scope_record *node = &ledger_of(accounts)->view.scopes[id];
    return (uint64_t)node->parent << 16 | node->entry;
}

static tree_link *node_branches(void *accounts, uint32_t id) {
    return ((struct node_links *)((struct time_accounts *)accounts)->node_links.start)[id].branches;
}

static uint32_t make_node(void *context, uint64_t key) {
    struct time_accounts *accounts = context;
    struct ledger *ledger = ledger_of(context);
    uint32_t id = ledger_claim(ledger, SECTION_SCOPES);
    if (!id || !region_reach(&accounts->node_links, (id + 1) * sizeof(struct node_links))) return 0;
    struct scope_record node = {.parent = (uint16_t)(key >> 16), .entry = (uint16_t)key};
    const struct entry_record *entry = entries_at(accounts->entries, node.entry);
    uint8_t kind = LOAD_RELAXED(entry->kind);
    if (kind == ENTRY_SPAN || kind == ENTRY_ENDPOINT || kind == ENTRY_TIMER)
        node.tag = ledger_tag(ledger, entry->name);
    else if (node.parent)
        node.tag = ledger->view.scopes[node.parent].tag;
    ledger->view.scopes[id] = node;
    return id;
}

uint16_t time_accounts_node(struct time_accounts *accounts, uint16_t parent, uint16_t entry) {
    return (uint16_t)tree_intern(&accounts->first_node, (uint64_t)parent << 16 | entry,
                                 (struct tree_records){node_key, node_branches, make_node},
                                 accounts);
}

uint16_t time_accounts_known_node(struct time_accounts *accounts, uint16_t parent, uint16_t entry) {
    return (uint16_t)tree_intern(&accounts->first_node, (uint64_t)parent << 16 | entry,
                                 (struct tree_records){node_key, node_branches, NULL}, accounts);
}

uint32_t time_accounts_add_octave(struct time_accounts *accounts, struct time_cell *cell,
                                  unsigned octave) {
    uint32_t id = ledger_claim(ledger_of(accounts), SECTION_OCTAVES);
    STORE_RELEASE(cell->octaves[octave], id);
    return id;
}

void time_accounts_recount(struct time_accounts *accounts, struct time_cell *cell, uint64_t was,
                           uint64_t cost) {
    unsigned bucket = bucket_of(was);
    uint32_t octave = LOAD_RELAXED(cell->octaves[bucket / OCTAVE_BUCKETS]);
    _Atomic uint64_t *counted =
        octave ? &accounts->heap->ledger.view.octaves[octave].buckets[bucket % OCTAVE_BUCKETS]
               : NULL;
    if (!counted || !LOAD_RELAXED(*counted)) return;
    BUMP(*counted, UINT64_MAX);
    time_accounts_time(accounts, cell, cost);
}

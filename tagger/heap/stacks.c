#include "tagger/heap/stacks.h"

#include "tagger/heap/budget.h"

#include <string.h>

struct call_links {
    tree_link branches[2];
};

/* Most nodes come straight after their parent, and are found by looking there. The others have one
 * of these. */
struct offshoot {
    tree_link branches[2];
    uint32_t node;
};

/* A few nodes with neighbouring ids share one search tree of offshoots and one of cells. */
struct node_group {
    tree_link first_offshoot;
    tree_link first_cell;
};

enum { GROUP_NODES = 4, MODULE_KEY_SHIFT = 48 };

static struct node_group *group_of(const struct heap *heap, uint32_t node) {
    return (struct node_group *)heap->node_groups.start + node / GROUP_NODES;
}

static void reopen(struct region *region, size_t capacity) {
    region_close(region);
    *region = REGION(capacity);
}

bool stacks_open(struct heap *heap) {
    reopen(&heap->call_links, CALLS_MAX * sizeof(struct call_links));
    reopen(&heap->offshoots, NODES_MAX * sizeof(struct offshoot));
    reopen(&heap->cell_links, CELLS_MAX * sizeof(struct cell_links));
    reopen(&heap->node_groups, NODES_MAX / GROUP_NODES * sizeof(struct node_group));
    heap->offshoot_count = 0;
    heap->first_call = 0;
    if (!heap->stack_budget) heap->stack_budget = UINT64_MAX;
    heap->stack_bytes = 0;
    heap->noted_folding = heap->noted_shortening = heap->noted_dropping = false;
    texts_open(&heap->texts);
    return region_reach(&heap->node_groups, 1) && region_reach(&heap->cell_links, 1);
}

void stacks_mark_rule(struct heap *heap, int rule) {
    STORE_RELAXED(heap->matched[rule], true);
    if ((uint32_t)rule < view_count(&heap->ledger.view, SECTION_RULES))
        STORE_RELAXED(heap->ledger.view.rules[rule].matched, 1);
}

uint16_t stacks_rule_tag(struct heap *heap, enum rule_kind kind,
                         const struct spellings *spellings) {
    struct ledger *ledger = &heap->ledger;
    int first = rules_find(heap->rules, kind, spellings, 0);
    for (int i = first; i >= 0; i = rules_find(heap->rules, kind, spellings, i + 1))
        stacks_mark_rule(heap, i);
    return first < 0 ? TAG_NONE : ledger_tag(ledger, heap->rules->rows[first].tag);
}

/* Modules */

static bool same_file(const struct module_record *left, const struct module_record *right) {
    return strcmp(left->path, right->path) == 0 &&
           memcmp(left->build_id, right->build_id, sizeof left->build_id) == 0;
}

static uint16_t add_module(struct heap *heap, const struct module_record *facts) {
    struct ledger *ledger = &heap->ledger;
    uint16_t id = (uint16_t)ledger_next_id(ledger, SECTION_MODULES);
    if (!id) return 0;
    struct module_record *module = &ledger->view.modules[id];
    struct spellings spellings;
    spellings_of_module(&spellings, facts->path, facts->name);
    *module = *facts;
    module->name_tag = ledger_tag(ledger, facts->name);
    module->rule_tag = stacks_rule_tag(heap, RULE_TAG_LIBRARY, &spellings);
    ledger_commit_id(ledger, SECTION_MODULES, id);
    return id;
}

uint16_t stacks_module(struct heap *heap, const struct module_record *facts) {
    lock_take(&heap->lock);
    uint32_t count = view_count(&heap->ledger.view, SECTION_MODULES);
    uint16_t id = 1;
    while (id < count && !same_file(&heap->ledger.view.modules[id], facts)) id++;
    if (id >= count) id = add_module(heap, facts);
    lock_release(&heap->lock);
    return id;
}

/* Calls */

struct call_search {
    struct heap *heap;
    struct call_record call;
};

static uint64_t key_of_call(struct call_record call) {
    if (!call.name_text) return (uint64_t)call.module << MODULE_KEY_SHIFT ^ call.address;
    /* No native call's key has the top bit. */
    return digest_add(digest_add(0, call.file_text << 32 | call.name_text), call.line) | UINT64_C(1)
                                                                                             << 63;
}

static uint64_t call_key(void *context, uint32_t id) {
    return key_of_call(((struct call_search *)context)->heap->ledger.view.calls[id]);
}

static tree_link *call_branches(void *context, uint32_t id) {
    struct heap *heap = ((struct call_search *)context)->heap;
    return ((struct call_links *)heap->call_links.start)[id].branches;
}

static uint32_t make_call(void *context, uint64_t key __attribute__((unused))) {
    struct call_search *search = context;
    struct ledger *ledger = &search->heap->ledger;
    uint32_t id = ledger_next_id(ledger, SECTION_CALLS);
    if (!id || !region_reach(&search->heap->call_links, (id + 1) * sizeof(struct call_links)))
        return 0;
    ledger->view.calls[id] = search->call;
    ledger_commit_id(ledger, SECTION_CALLS, id);
    return id;
}

uint32_t stacks_call(struct heap *heap, struct call_record call) {
    struct call_search search = {heap, call};
    lock_take(&heap->lock);
    uint32_t id = tree_intern(&heap->first_call, key_of_call(call),
                              (struct tree_records){call_key, call_branches, make_call}, &search);
    lock_release(&heap->lock);
    return id;
}

/* Nodes: a node's record is its key. */

static struct offshoot *offshoot_at(const struct heap *heap, uint32_t id) {
    return (struct offshoot *)heap->offshoots.start + id;
}

static uint64_t offshoot_key(void *context, uint32_t id) {
    const struct heap *heap = context;
    return LOAD_RELAXED(heap->ledger.view.nodes[offshoot_at(heap, id)->node]);
}

static tree_link *offshoot_branches(void *heap, uint32_t id) {
    return offshoot_at(heap, id)->branches;
}

static uint32_t add_node(struct heap *heap, uint64_t record) {
    uint32_t node = ledger_claim(&heap->ledger, SECTION_NODES);
    if (!node ||
        !region_reach(&heap->node_groups, (node / GROUP_NODES + 1) * sizeof(struct node_group)))
        return 0;
    STORE_RELEASE(heap->ledger.view.nodes[node], record);
    return node;
}

static uint32_t make_offshoot(void *context, uint64_t record) {
    struct heap *heap = context;
    uint32_t node = add_node(heap, record);
    uint32_t id = node ? ++heap->offshoot_count : 0;
    if (!id || !region_reach(&heap->offshoots, (id + 1) * sizeof(struct offshoot))) return 0;
    offshoot_at(heap, id)->node = node;
    return id;
}

uint32_t stacks_node(struct heap *heap, uint32_t parent, uint32_t call) {
    if (parent == NO_NODE || !call) return NO_NODE;
    uint64_t record = (uint64_t)call << 32 | parent;
    uint32_t after = parent + 1;
    /* The newest node has no children. If another thread gets in between, a stack may come to have
     * two nodes, which does no harm. */
    if (after >= view_count(&heap->ledger.view, SECTION_NODES))
        return add_node(heap, record) ?: NO_NODE;
    if (LOAD_ACQUIRE(heap->ledger.view.nodes[after]) == record) return after;
    uint32_t id =
        tree_intern(&group_of(heap, parent)->first_offshoot, record,
                    (struct tree_records){offshoot_key, offshoot_branches, make_offshoot}, heap);
    return id ? offshoot_at(heap, id)->node : NO_NODE;
}

static uint32_t make_nothing(void *context __attribute__((unused)),
                             uint64_t key __attribute__((unused))) {
    return 0;
}

/* As stacks_node, but gives 0 for one that is not there yet. */
static uint32_t known_node(struct heap *heap, uint32_t parent, uint32_t call) {
    uint64_t record = (uint64_t)call << 32 | parent;
    uint32_t after = parent + 1;
    if (!call || after >= view_count(&heap->ledger.view, SECTION_NODES)) return 0;
    if (LOAD_ACQUIRE(heap->ledger.view.nodes[after]) == record) return after;
    uint32_t id =
        tree_intern(&group_of(heap, parent)->first_offshoot, record,
                    (struct tree_records){offshoot_key, offshoot_branches, make_nothing}, heap);
    return id ? offshoot_at(heap, id)->node : 0;
}

/* Cells */

/* A stack's tag is that of its innermost function rule, library rule, or module that is not the
 * runtime, in that order. */
struct tag_search {
    struct stack_tag function, library, asker, innermost;
};

/* Takes the next call outwards. False once no further one can matter. */
ALWAYS_INLINE bool consider(const struct heap *heap, struct tag_search *search, uint32_t id) {
    const struct call_record *call = &heap->ledger.view.calls[id];
    if (call->rule_tag) {
        search->function = (struct stack_tag){call->rule_tag | TAG_BY_RULE, id};
        return false;
    }
    if (!call->module) return true;
    const struct module_record *module = &heap->ledger.view.modules[call->module];
    if (!search->library.tag && module->rule_tag)
        search->library = (struct stack_tag){module->rule_tag | TAG_BY_RULE, id};
    if (!search->innermost.tag) search->innermost = (struct stack_tag){module->name_tag, id};
    if (!search->asker.tag && !module->runtime)
        search->asker = (struct stack_tag){module->name_tag, id};
    return !search->asker.tag || heap->rules->count;
}

ALWAYS_INLINE struct stack_tag tag_found(const struct tag_search *search) {
    if (search->function.tag) return search->function;
    if (search->library.tag) return search->library;
    if (search->asker.tag) return search->asker;
    return search->innermost.tag ? search->innermost : (struct stack_tag){TAG_UNKNOWN, 0};
}

static uint16_t tag_of_stack(const struct heap *heap, uint32_t node) {
    struct tag_search search = {0};
    while (node) {
        uint64_t record = LOAD_RELAXED(heap->ledger.view.nodes[node]);
        node = consider(heap, &search, (uint32_t)(record >> 32)) ? (uint32_t)record : 0;
    }
    return tag_found(&search).tag;
}

struct stack_tag stacks_tag_of_calls(const struct heap *heap, const uint32_t *calls,
                                     unsigned depth) {
    struct tag_search search = {0};
    for (unsigned i = 0; i < depth && (!calls[i] || consider(heap, &search, calls[i])); i++)
        continue;
    return tag_found(&search);
}

static uint32_t add_cell(struct heap *heap, uint16_t thread, uint32_t node, union context context,
                         uint16_t stack_tag) {
    struct ledger *ledger = &heap->ledger;
    /* The block map must have a number for the cell. With threads about, the room to count their
     * frees of it is set aside now, while a failure can still be borne. */
    size_t count = view_count(&ledger->view, SECTION_CELLS) + 1;
    if (heap->inherited_cells + count + THREADS_MAX > CELLS_MAX && stack_tag != TAG_OVERFLOW) {
        ledger_limit(ledger, LIMIT_STACKS_FULL, NULL,
                     "there is room for 8 million stacks; later ones are counted as (overflow)");
        return 0;
    }
    if (LOAD_RELAXED(ledger->view.header->most_threads) > 1 &&
        !ledger_reach(ledger, SECTION_REMOTES, count + 1))
        return 0;
    uint32_t id = ledger_claim(ledger, SECTION_CELLS);
    if (!id || heap->inherited_cells + id >= CELLS_MAX ||
        !region_reach(&heap->cell_links, (id + 1) * sizeof(struct cell_links)))
        return 0;
    struct cell_record *cell = &ledger->view.cells[id];
    cell->node = node;
    cell->pushed_tag = context.pushed_tag;
    cell->scope = context.scope;
    cell->stack_tag = stack_tag;
    heap_cell_links(heap, id)->thread = thread;
    STORE_RELEASE(cell->thread, thread);
    STORE_RELAXED(heap->stack_bytes,
                  (uint64_t)id * BUDGET_CELL_BYTES +
                      (uint64_t)view_count(&ledger->view, SECTION_NODES) * BUDGET_NODE_BYTES);
    return id;
}

struct cell_search {
    struct heap *heap;
    uint32_t node;
    union context context;
    uint16_t thread;
    uint16_t bare_tag; /* for node 0 */
};

/* Cells with no stack differ by their stack_tag. */
static uint64_t key_of_cell(uint16_t thread, uint32_t node, union context context,
                            uint16_t stack_tag) {
    _Static_assert(TAGS_MAX <= 1 << 12 && GROUP_NODES <= 1 << 2, "each part has its own bits");
    uint64_t tag = stack_tag;
    uint64_t stack = node ? node % GROUP_NODES : tag % TAGS_MAX << 2 | (tag & TAG_BY_RULE);
    return (uint64_t)context.word << 32 | stack << 16 | thread;
}

static uint64_t cell_key(void *context, uint32_t id) {
    const struct cell_search *search = context;
    uint16_t thread = heap_cell_links(search->heap, id)->thread;
    if (thread != search->thread) return thread; /* no need to pull in another thread's line */
    const struct cell_record *cell = &search->heap->ledger.view.cells[id];
    return key_of_cell(thread, cell->node,
                       (union context){.pushed_tag = cell->pushed_tag, .scope = cell->scope},
                       cell->stack_tag);
}

static tree_link *cell_branches(void *context, uint32_t id) {
    return heap_cell_links(((struct cell_search *)context)->heap, id)->branches;
}

static uint32_t make_cell(void *context, uint64_t key __attribute__((unused))) {
    const struct cell_search *search = context;
    return add_cell(search->heap, search->thread, search->node, search->context,
                    search->node ? tag_of_stack(search->heap, search->node) : search->bare_tag);
}

static uint32_t overflow(struct heap *heap, const struct account *account) {
    ledger_note_full(&heap->ledger);
    return account->record->overflow_cell;
}

ALWAYS_INLINE uint32_t intern_cell(struct cell_search search,
                                   uint32_t (*make)(void *context, uint64_t key)) {
    return tree_intern(&group_of(search.heap, search.node)->first_cell,
                       key_of_cell(search.thread, search.node, search.context, search.bare_tag),
                       (struct tree_records){cell_key, cell_branches, make}, &search);
}

uint32_t stacks_cell(struct heap *heap, const struct account *account, uint32_t node,
                     union context context) {
    if (node == NO_NODE) return overflow(heap, account);
    struct cell_search search = {heap, node, context, account->thread, TAG_UNKNOWN};
    return intern_cell(search, make_cell) ?: overflow(heap, account);
}

uint32_t stacks_bare_cell(struct heap *heap, const struct account *account, uint16_t stack_tag,
                          union context context) {
    struct cell_search search = {heap, 0, context, account->thread, stack_tag};
    return intern_cell(search, make_cell) ?: overflow(heap, account);
}

uint32_t stacks_known_cell(struct heap *heap, const struct account *account, const uint32_t *calls,
                           unsigned depth, union context context) {
    uint32_t node = 0;
    while (depth--)
        if (!(node = known_node(heap, node, calls[depth]))) return 0;
    struct cell_search search = {heap, node, context, account->thread, TAG_UNKNOWN};
    return intern_cell(search, make_nothing);
}

uint32_t stacks_overflow_cell(struct heap *heap, uint16_t thread) {
    return add_cell(heap, thread, 0, (union context){.pushed_tag = TAG_OVERFLOW}, TAG_OVERFLOW);
}

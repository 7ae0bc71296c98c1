/* Whether each block is lost, held or the runtime's own. It is the runtime's if the loader
 * allocated it, or if the runtime both allocated it and reaches it from its own variables, through
 * blocks of the same kind. */
#include "tagger/base/tree.h"
#include "tagger/scan/scanning.h"

enum { HANGING_ROWS = 1 << 15, HANGING_TRIES = 32 };

enum maker { MADE_BY_UNKNOWN, MADE_BY_PROGRAM, MADE_BY_RUNTIME, MADE_BY_LOADER };

/* The module of a stack's innermost call, or NULL. Moves `node` to its caller. */
static const struct module_record *take_module(const struct ledger_view *view, uint32_t *node) {
    uint64_t record = *node < view_count(view, SECTION_NODES) ? view->nodes[*node] : 0;
    uint32_t call = (uint32_t)(record >> 32);
    *node = (uint32_t)record;
    uint16_t module = call && call < view_count(view, SECTION_CALLS) ? view->calls[call].module : 0;
    return module && module < view_count(view, SECTION_MODULES) ? &view->modules[module] : NULL;
}

static enum maker maker_of(const struct ledger_view *view, uint32_t cell) {
    uint32_t node = view->cells[cell].node;
    const struct module_record *module = take_module(view, &node);
    if (!module || !module->runtime) return MADE_BY_PROGRAM;
    if (strncmp(module->name, "ld-", 3) == 0) return MADE_BY_LOADER;
    /* C++'s runtime has operator new, whose blocks are its caller's. */
    if (memmem(module->name, strnlen(module->name, sizeof module->name), "++", 2))
        module = take_module(view, &node);
    return !module || module->runtime ? MADE_BY_RUNTIME : MADE_BY_PROGRAM;
}

typedef LIST(uint8_t) maker_list; /* by cell */

/* What a forked child inherited may be anyone's. */
static enum maker maker_of_block(struct scanning *scanning, maker_list *makers, uint32_t block) {
    uint32_t cell = scanning->blocks.facts.rows[block].cell;
    if (!cell || cell >= makers->count) return MADE_BY_RUNTIME;
    uint8_t *known = &makers->rows[cell];
    if (!*known) *known = (uint8_t)maker_of(scanning->view, cell);
    return *known;
}

static void mark_runtime(struct scanning *scanning, maker_list *makers, index_list *waiting) {
    uint8_t *of_runtime = scanning->of_runtime.rows;
    scan_push(scanning, waiting, scanning->block_count + ROOT_RUNTIME);
    while (waiting->count) {
        uint32_t vertex = waiting->rows[--waiting->count];
        graph_each_target (block, &scanning->graph, vertex) {
            if (of_runtime[*block] || maker_of_block(scanning, makers, *block) != MADE_BY_RUNTIME)
                continue;
            of_runtime[*block] = true;
            scan_push(scanning, waiting, *block);
        }
    }
}

/* The loader's blocks are never lost, though it may keep no plain pointer to them. They get a
 * root of their own, since the graph can grow only at its end. */
static void mark_loader(struct scanning *scanning, maker_list *makers) {
    struct graph *graph = &scanning->graph;
    roots_add(scanning, (struct root){.kind = ROOT_RUNTIME});
    for (uint32_t block = 0; block < scanning->block_count; block++) {
        if (maker_of_block(scanning, makers, block) != MADE_BY_LOADER) continue;
        scanning->of_runtime.rows[block] = true;
        scan_push(scanning, &graph->targets, block);
    }
    scan_push(scanning, &graph->first, (uint32_t)graph->targets.count);
}

/* A stack often points into a structure that a variable keeps, for a moment or by a stale word.
 * That would make the structure look shared, so a later tier holds only what no earlier one does.
 */
static void reach_by_tiers(struct scanning *scanning, index_list *starts) {
    static const uint8_t tiers[ROOT_KIND_COUNT] = {
        [ROOT_VARIABLE] = 1,  [ROOT_THREAD_LOCAL] = 1, [ROOT_MAPPING] = 2,   [ROOT_STACK] = 3,
        [ROOT_EPOLL] = 4,     [ROOT_STREAMS] = 4,      [ROOT_ANONYMOUS] = 5, [ROOT_RUNTIME] = 6,
        [ROOT_COLLECTOR] = 7, [ROOT_UNCOUNTED] = 8};
    for (unsigned tier = 1; tier <= tiers[ROOT_UNCOUNTED] && !scanning->failed; tier++) {
        starts->count = 0;
        for (uint32_t root = 0; root < scanning->roots.count; root++) {
            const struct root *row = &scanning->roots.rows[root];
            if (tiers[row->faint ? ROOT_ANONYMOUS : row->kind] == tier)
                scan_push(scanning, starts, scanning->block_count + root);
        }
        scanning->failed |=
            !dominance_reach(&scanning->dominance, &scanning->graph, starts->rows, starts->count);
    }
}

static void count_hanging(struct scanning *scanning, uint32_t head_cell, uint32_t cell,
                          amount lost) {
    uint64_t hash = hash_word((uint64_t)head_cell << 32 | cell) >> 32;
    for (size_t i = 0; i < HANGING_TRIES; i++) {
        struct hanging_row *row = &scanning->hanging.rows[(hash + i) % HANGING_ROWS];
        if (row->cell && (row->cell != cell || row->head_cell != head_cell)) continue;
        *row = (struct hanging_row){row->lost + lost, cell, head_cell};
        return;
    }
}

static void count_lost(void *context, uint32_t head, uint32_t block) {
    struct scanning *scanning = context;
    amount lost = block_amount(&scanning->blocks, block);
    scan_count(scanning, block, FOUND_LOST, lost);
    scan_count(scanning, head, head == block ? FOUND_HEADS : FOUND_HANGING, lost);
    uint32_t cell = scanning->blocks.facts.rows[block].cell;
    uint32_t head_cell = scanning->blocks.facts.rows[head].cell;
    if (cell && cell != head_cell && cell < scanning->findings.count &&
        head_cell < scanning->findings.count)
        count_hanging(scanning, head_cell, cell, lost);
}

void verdicts_find(struct scanning *scanning) {
    maker_list makers = {0};
    index_list work = {0};
    scanning->failed |= !list_resize(&makers, scanning->findings.count) ||
                        !list_resize(&scanning->hanging, HANGING_ROWS) ||
                        !list_resize(&scanning->of_runtime, scanning->block_count);
    if (!scanning->failed) {
        mark_runtime(scanning, &makers, &work);
        mark_loader(scanning, &makers);
        reach_by_tiers(scanning, &work);
    }
    list_close(&makers);
    list_close(&work);
    if (scanning->failed) return;
    const uint32_t *rank = scanning->dominance.rank.rows;
    for (uint32_t block = 0; block < scanning->block_count; block++) {
        if (!rank[block]) continue;
        amount kept = block_amount(&scanning->blocks, block);
        bool of_runtime = scanning->of_runtime.rows[block];
        scan_count(scanning, block, of_runtime ? FOUND_RUNTIME : FOUND_HELD, kept);
        if (!of_runtime && !scanning->blocks.facts.rows[block].vouched)
            scan_count(scanning, block, FOUND_DOUBTFUL, kept);
    }
    scanning->failed =
        !graph_each_unreached(&scanning->graph, rank, scanning->block_count, count_lost, scanning);
}

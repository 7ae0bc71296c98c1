/* Reading the blocks, in order of address, into the graph of what points at what. */
#include "tagger/scan/room.h"
#include "tagger/scan/scanning.h"

enum { PYTHON_HEAD_WORDS = 6, BATCH_WORDS = 64, EDGES_BETWEEN_CHECKS = 1 << 22 };

/* CPython chains all its containers in a list, by two words before each object, which would make
 * every one of them hold all the rest. Those words come first in the block, or after two others,
 * and before a reference count and a type. Gives their offset, or one that no word has. */
static uint64_t collector_links(struct scanning *scanning, uint32_t block) {
    uint64_t words[PYTHON_HEAD_WORDS] = {0};
    size_t size = scanning->blocks.facts.rows[block].size;
    picture_read(scanning->picture, block_start(&scanning->blocks, block), words,
                 size < sizeof words ? size : sizeof words);
    for (size_t at = 0; at + 4 <= PYTHON_HEAD_WORDS; at += 2) {
        uint32_t next = blocks_pointed_at(&scanning->blocks, words[at]);
        uint32_t previous = blocks_pointed_at(&scanning->blocks, words[at + 1]);
        uint32_t count = (uint32_t)words[at + 2];
        if ((next != NO_BLOCK || previous != NO_BLOCK) && words[at] >= PAGE_BYTES &&
            words[at + 1] >= PAGE_BYTES && words[at + 3] >= PAGE_BYTES && count &&
            blocks_pointed_at(&scanning->blocks, words[at + 2]) == NO_BLOCK &&
            (count < 1 << 22 || count >> 30))
            return at * sizeof *words;
    }
    return UINT64_MAX / 2;
}

/* How many pointers there are can't be known beforehand. Each is stored once more later. */
static void add_edge(struct scanning *scanning, uint32_t target) {
    index_list *targets = &scanning->graph.targets;
    if (scanning->failed) return;
    scan_push(scanning, targets, target);
    if (targets->count % EDGES_BETWEEN_CHECKS == 0)
        scanning->failed |=
            memory_room("/proc/self") < (targets->count + EDGES_BETWEEN_CHECKS) * sizeof target;
}

/* Words that may be pointers. They lead all over the heap, so they are looked up many at a time. */
struct batch {
    struct {
        uint64_t word;
        const uint32_t *stretch;
        uint32_t block;
    } rows[BATCH_WORDS];
    size_t count;
    uint32_t blocks_begun, last_target;
};

static void begin_blocks(struct scanning *scanning, struct batch *batch, uint32_t end) {
    while (batch->blocks_begun < end) {
        batch->last_target = batch->blocks_begun;
        scanning->graph.first.rows[batch->blocks_begun++] = (uint32_t)scanning->graph.targets.count;
    }
}

static void look_up(struct scanning *scanning, struct batch *batch) {
    struct blocks *blocks = &scanning->blocks;
    for (size_t i = 0; i < batch->count; i++)
        __builtin_prefetch(batch->rows[i].stretch = blocks_stretch_of(blocks, batch->rows[i].word));
    for (size_t i = 0; i < batch->count; i++) {
        if (!batch->rows[i].stretch) continue;
        __builtin_prefetch(&blocks->places.rows[batch->rows[i].stretch[0] + 1]);
        __builtin_prefetch(&blocks->facts.rows[batch->rows[i].stretch[0] + 1]);
    }
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t target = blocks_find(blocks, batch->rows[i].stretch, batch->rows[i].word);
        begin_blocks(scanning, batch, batch->rows[i].block + 1);
        if (target == NO_BLOCK || target == batch->rows[i].block) continue;
        blocks_vouch(blocks, target, batch->rows[i].word, false);
        if (target != batch->last_target) add_edge(scanning, batch->last_target = target);
    }
    batch->count = 0;
}

static void read_block(struct scanning *scanning, struct batch *batch, uint32_t block) {
    const struct blocks *blocks = &scanning->blocks;
    uint64_t start = block_start(blocks, block), end = block_end(blocks, block);
    uint64_t usable_end = block_usable_end(scanning, block);
    uint64_t links = scanning->picture->anchor.counts_python_objects
                         ? collector_links(scanning, block)
                         : UINT64_MAX / 2;
    each_word (word, address, scanning->picture, start, end) {
        if (!blocks_may_have(blocks, word)) continue;
        if (address - start - links < 2 * sizeof word) {
            roots_offer(scanning, ROOT_COLLECTOR, word);
            continue;
        }
        batch->rows[batch->count].word = word;
        batch->rows[batch->count].block = block;
        if (++batch->count == BATCH_WORDS) look_up(scanning, batch);
    }
    /* Most words past the size that was asked for are stale, so they hold at a low rank. */
    if (usable_end > end) roots_offer_range(scanning, ROOT_ANONYMOUS, end - end % 8, usable_end);
}

/* A counting sort of the roots' edges, which were found in order of address. */
static void add_roots(struct scanning *scanning) {
    struct graph *graph = &scanning->graph;
    size_t before = graph->targets.count, total = before + scanning->root_edges.count;
    scanning->failed |=
        total > UINT32_MAX || !list_resize(&graph->targets, total) ||
        !list_resize(&graph->first, scanning->block_count + scanning->roots.count + 1);
    if (scanning->failed) return;
    uint32_t *ends = graph->first.rows + scanning->block_count;
    ends[0] = (uint32_t)before;
    list_each (edge, &scanning->root_edges) ends[edge->root]++;
    for (size_t root = 1; root <= scanning->roots.count; root++) ends[root] += ends[root - 1];
    for (size_t i = scanning->root_edges.count; i-- > 0;) {
        struct root_edge edge = scanning->root_edges.rows[i];
        graph->targets.rows[--ends[edge.root]] = edge.vertex;
    }
}

void edges_find(struct scanning *scanning) {
    struct graph *graph = &scanning->graph;
    scanning->failed |= !list_resize(&graph->first, scanning->block_count);
    if (scanning->failed) return;
    struct batch batch = {0};
    for (uint32_t block = 0; block < scanning->block_count && !scanning->failed; block++)
        read_block(scanning, &batch, block);
    look_up(scanning, &batch);
    begin_blocks(scanning, &batch, scanning->block_count);
    blocks_vouch_for_trailers(&scanning->blocks, scanning->picture);
    blocks_forget_places(&scanning->blocks);
    add_roots(scanning);
    list_close(&scanning->root_edges);
}

#include "tagger/scan/blocks.h"

#include "tagger/base/sort.h"
#include "tagger/heap/heap.h"

enum { CLUSTER_GAP = 1 << 20, BLOCKS_PER_STRETCH = 2 };

struct found_block {
    uint64_t start;
    struct block_facts facts;
};

struct loading {
    struct blocks *blocks;
    struct picture *picture;
    uint32_t inherited_cells;
    LIST(struct found_block) found; /* in one leaf's addresses */
    word_list leaves;               /* of one branch of each plane */
};

/* A thread that was stopped while it entered or cleared a large block leaves half an entry. */
static bool read_entry(struct loading *loading, uint64_t where, uint64_t address, uint32_t entry) {
    size_t size = entry & ENTRY_SIZE_MASK;
    if (size == ENTRY_PART) return true;
    if (size == ENTRY_LARGE) {
        block_entry parts[3];
        picture_read(loading->picture, where, parts, sizeof parts);
        if (!parts[1] || !parts[2]) return true;
        size = entry_large_size(parts);
    }
    uint32_t cell = entry >> ENTRY_CELL_SHIFT;
    struct found_block block = {.start = address | (entry >> ENTRY_HALF_SHIFT & 16)};
    block.facts.size = size & ((UINT64_C(1) << 39) - 1);
    if (cell > loading->inherited_cells)
        block.facts.cell = (cell - loading->inherited_cells) & (CELLS_MAX - 1);
    return list_push(&loading->found, block);
}

static bool read_leaf(struct loading *loading, uint64_t leaf, unsigned shift, uint64_t start) {
    uint32_t entries[1024];
    for (size_t first = 0; leaf && first < (size_t)1 << (LEAF_SHIFT - shift); first += 1024) {
        uint64_t where = leaf + first * sizeof *entries;
        if (!picture_page(loading->picture, where).use) continue;
        picture_read(loading->picture, where, entries, sizeof entries);
        for (size_t i = 0; i < 1024; i++)
            if (entries[i] && !read_entry(loading, where + i * sizeof *entries,
                                          start + ((first + i) << shift), entries[i]))
                return false;
    }
    return true;
}

/* Merges the blocks that the two planes have for the same addresses. */
static bool read_leaves(struct loading *loading, uint64_t coarse, uint64_t fine, uint64_t start) {
    struct blocks *blocks = loading->blocks;
    loading->found.count = 0;
    if (!read_leaf(loading, coarse, COARSE_SHIFT, start)) return false;
    size_t middle = loading->found.count, at = blocks->facts.count;
    if (!read_leaf(loading, fine, FINE_SHIFT, start)) return false;
    size_t count = loading->found.count;
    if (at + count >= NO_BLOCK / 2 || !list_resize(&blocks->places, at + count) ||
        !list_resize(&blocks->facts, at + count))
        return false;
    const struct found_block *found = loading->found.rows;
    for (size_t i = 0, j = middle; i < middle || j < count; at++) {
        size_t next = j == count || (i < middle && found[i].start < found[j].start) ? i++ : j++;
        blocks->places.rows[at].start = found[next].start;
        blocks->facts.rows[at] = found[next].facts;
    }
    return true;
}

static bool read_map(struct loading *loading, uint64_t map) {
    uint64_t branches[2][PLANE_BRANCHES];
    struct picture *picture = loading->picture;
    picture_read(picture, map + offsetof(struct blockmap, coarse), branches[0], sizeof branches[0]);
    picture_read(picture, map + offsetof(struct blockmap, fine), branches[1], sizeof branches[1]);
    if (!list_resize(&loading->leaves, 2 * (size_t)BRANCH_LEAVES)) return false;
    uint64_t *coarse = loading->leaves.rows, *fine = coarse + BRANCH_LEAVES;
    for (uint64_t i = 0; i < PLANE_BRANCHES; i++) {
        if (!branches[0][i] && !branches[1][i]) continue;
        memset(coarse, 0, 2 * sizeof(struct branch));
        if (branches[0][i]) picture_read(picture, branches[0][i], coarse, sizeof(struct branch));
        if (branches[1][i]) picture_read(picture, branches[1][i], fine, sizeof(struct branch));
        for (uint64_t j = 0; j < BRANCH_LEAVES; j++)
            if ((coarse[j] || fine[j]) &&
                !read_leaves(loading, coarse[j], fine[j], i << BRANCH_SHIFT | j << LEAF_SHIFT))
                return false;
    }
    return true;
}

static bool add_cluster(struct blocks *blocks, size_t first, size_t end) {
    struct cluster cluster = {block_start(blocks, first), block_end(blocks, end - 1) + 1,
                              blocks->tables.count, 0};
    while ((cluster.end - cluster.start) >> cluster.shift > (end - first) / BLOCKS_PER_STRETCH)
        cluster.shift++;
    size_t stretches = ((cluster.end - cluster.start) >> cluster.shift) + 2;
    if (!list_resize(&blocks->tables, cluster.table + stretches)) return false;
    for (size_t i = 0, block = first; i < stretches; i++) {
        while (block + 1 < end &&
               block_start(blocks, block + 1) <= cluster.start + (i << cluster.shift))
            block++;
        blocks->tables.rows[cluster.table + i] = (uint32_t)block;
    }
    blocks->lowest = block_start(blocks, 0);
    blocks->highest = cluster.end - 1;
    return list_push(&blocks->clusters, cluster);
}

static bool make_index(struct blocks *blocks) {
    size_t count = blocks->facts.count;
    for (size_t first = 0, next = 1; next <= count; next++) {
        if (next < count && block_start(blocks, next) < block_end(blocks, next - 1) &&
            !list_push(&blocks->overlapped, (uint32_t)next - 1))
            return false;
        if (next < count && block_start(blocks, next) - block_start(blocks, next - 1) < CLUSTER_GAP)
            continue;
        if (!add_cluster(blocks, first, next)) return false;
        first = next;
    }
    return true;
}

bool blocks_load(struct blocks *blocks, struct picture *picture) {
    struct loading loading = {.blocks = blocks, .picture = picture};
    uint64_t heap = picture->anchor.heap;
    picture_read(picture, heap + offsetof(struct heap, inherited_cells), &loading.inherited_cells,
                 sizeof loading.inherited_cells);
    picture_read(picture, heap + offsetof(struct heap, sample_bytes), &blocks->sample_bytes,
                 sizeof blocks->sample_bytes);
    bool good = read_map(&loading, heap + offsetof(struct heap, blocks)) && make_index(blocks);
    list_close(&loading.found);
    list_close(&loading.leaves);
    return good;
}

#define WORD_ITSELF(word) (word)

void blocks_vouch_for_trailers(struct blocks *blocks, struct picture *picture) {
    SORT_BY(blocks->inner_words.rows, blocks->inner_words.count, WORD_ITSELF)
    list_each (word, &blocks->inner_words) {
        uint32_t block = blocks_find(blocks, blocks_stretch_of(blocks, *word), *word);
        struct block_facts *facts = &blocks->facts.rows[block];
        if (!facts->vouched)
            facts->vouched =
                picture_word(picture, *word) - block_start(blocks, block) <= BLOCK_HEADER_BYTES;
    }
}

void blocks_forget_places(struct blocks *blocks) {
    list_close(&blocks->inner_words);
    list_close(&blocks->places);
    list_close(&blocks->clusters);
    list_close(&blocks->tables);
    list_close(&blocks->overlapped);
}

amount block_amount(const struct blocks *blocks, size_t block) {
    struct block_facts facts = blocks->facts.rows[block];
    int64_t weight = blocks->sample_bytes ? sample_weight(blocks->sample_bytes, facts.size) : 1;
    return amount_of((struct block){.size = facts.size}, facts.cell ? weight : 0);
}

const uint32_t *blocks_stretch_of(const struct blocks *blocks, uint64_t word) {
    uint64_t address = address_in(word);
    size_t count = rows_starting_by(blocks->clusters.rows, blocks->clusters.count, address);
    const struct cluster *cluster = count ? &blocks->clusters.rows[count - 1] : NULL;
    if (!cluster || address >= cluster->end) return NULL;
    return blocks->tables.rows + cluster->table + ((address - cluster->start) >> cluster->shift);
}

uint32_t blocks_find(const struct blocks *blocks, const uint32_t *stretch, uint64_t word) {
    if (!stretch) return NO_BLOCK;
    uint64_t address = address_in(word);
    size_t block = stretch[0] + rows_starting_by(blocks->places.rows + stretch[0] + 1,
                                                 stretch[1] - stretch[0], address);
    bool inside = address < block_end(blocks, block) || address == block_start(blocks, block);
    return inside ? (uint32_t)block : NO_BLOCK;
}

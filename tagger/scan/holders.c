/* From the tree of dominators to one that a person can read: for each holder, the chains of stacks
 * through which it keeps its blocks.
 *
 * A holder is a root, or else the roots that share a block which none of them dominates. Each word
 * of a variable is a root of its own under the variable's, so that a large structure's fields are
 * told apart, while a list that has its head and tail in one variable is not shared. */
#include "tagger/base/tree.h"
#include "tagger/scan/scanning.h"

enum { DEPTH_MAX = 32, BRANCHES_MAX = 1 << 18, SHARING_PASSES = 4 };
#define MORE_ROOTS (UINT32_C(1) << 31)

/* Up to two roots, each plus one. The second may have MORE_ROOTS. */
struct sharers {
    uint32_t roots[2];
};

struct root_sum {
    uint64_t bytes;
    uint32_t node;     /* of the block that a word points at */
    bool joins_others; /* a word that is shown as part of its variable */
};

struct lookup {
    uint64_t key;
    uint32_t branch;
};

struct holding {
    struct scanning *scanning;
    const struct dominance *dominance;
    index_list tops; /* by rank: the nearest dominator that is a root, or else the highest */
    LIST(struct sharers) sharers; /* by rank */
    LIST(struct root_sum) sums;   /* by root */
    LIST(struct lookup) lookups;  /* a hash table */
    size_t lookup_count;
};

/* The root that has this rank, plus one; 0 for a block. */
static uint32_t root_at(const struct holding *holding, uint32_t rank) {
    uint32_t vertex = holding->dominance->vertex.rows[rank];
    uint32_t blocks = holding->scanning->block_count;
    return vertex < blocks ? 0 : vertex - blocks + 1;
}

/* The same for the variable of a word. */
static uint32_t whole_of(const struct holding *holding, uint32_t root) {
    const struct root *row = &holding->scanning->roots.rows[root - 1];
    return row->kind == ROOT_WORD ? row->owner + 1 : root;
}

static uint32_t node_of(const struct scanning *scanning, uint32_t block) {
    uint32_t cell = scanning->blocks.facts.rows[block].cell;
    return cell && cell < scanning->findings.count ? scanning->view->cells[cell].node : 0;
}

/* In the order of ranks, blocks lie all over. */
static void fetch_ahead(const struct holding *holding, uint32_t rank) {
    enum { AHEAD = 16 };
    if (rank + AHEAD >= holding->dominance->vertex.count || root_at(holding, rank + AHEAD)) return;
    uint32_t block = holding->dominance->vertex.rows[rank + AHEAD];
    __builtin_prefetch(&holding->scanning->blocks.facts.rows[block]);
    __builtin_prefetch(&holding->scanning->of_runtime.rows[block]);
}

static void find_tops(struct holding *holding) {
    const struct dominance *dominance = holding->dominance;
    uint32_t *tops = holding->tops.rows;
    for (uint32_t rank = 1; rank < dominance->vertex.count; rank++) {
        uint32_t above = dominance->dominator.rows[rank], block = dominance->vertex.rows[rank];
        fetch_ahead(holding, rank);
        tops[rank] = !above || root_at(holding, rank) ? rank : tops[above];
        uint32_t root = root_at(holding, tops[rank]);
        if (!root || tops[rank] == rank) continue;
        holding->sums.rows[root - 1].bytes += holding->scanning->blocks.facts.rows[block].size;
        if (tops[rank] == above)
            holding->sums.rows[root - 1].node = node_of(holding->scanning, block);
    }
}

/* A word joins its variable if it is a way into something larger that the variable keeps, as a hash
 * table's buckets are; or if it is one of an array, whose blocks come from one stack. */
static void join_words(struct holding *holding) {
    const struct dominance *dominance = holding->dominance;
    struct root_sum *sums = holding->sums.rows;
    for (uint32_t rank = 1; rank < dominance->vertex.count; rank++) {
        uint32_t above = dominance->dominator.rows[rank];
        uint32_t whole = above && !root_at(holding, rank) ? root_at(holding, above) : 0;
        if (!whole || holding->scanning->roots.rows[whole - 1].kind != ROOT_VARIABLE) continue;
        graph_each_target (source, &dominance->sources, rank) {
            uint32_t part = root_at(holding, holding->tops.rows[*source]);
            if (part && sums[part - 1].bytes <= sums[whole - 1].bytes)
                sums[part - 1].joins_others = true;
        }
    }
    const struct root *roots = holding->scanning->roots.rows;
    for (size_t root = ROOT_KIND_COUNT; root < holding->sums.count; root++) {
        if (roots[root].kind != ROOT_WORD || !sums[root].node) continue;
        for (size_t other = root - 1; other + 4 >= root && roots[other].kind == ROOT_WORD; other--)
            if (roots[other].owner == roots[root].owner && sums[other].node == sums[root].node)
                sums[other].joins_others = sums[root].joins_others = true;
    }
}

static uint32_t shown_root(const struct holding *holding, uint32_t root) {
    return holding->sums.rows[root - 1].joins_others ? whole_of(holding, root) : root;
}

static bool is_nameless(const struct holding *holding, uint32_t root) {
    const struct root *whole = &holding->scanning->roots.rows[whole_of(holding, root) - 1];
    return whole->kind == ROOT_VARIABLE && !whole->address;
}

/* Of more than two, those with names are kept. */
static void add_sharer(const struct holding *holding, struct sharers *sharers, uint32_t offered) {
    sharers->roots[1] |= offered & MORE_ROOTS;
    uint32_t root = offered & ~MORE_ROOTS;
    for (size_t i = 0; root && i < 2; i++) {
        uint32_t known = sharers->roots[i] & ~MORE_ROOTS;
        if (!known) sharers->roots[i] |= root;
        if (!known || whole_of(holding, known) == whole_of(holding, root)) return;
    }
    if (!root) return;
    for (size_t i = 2; !is_nameless(holding, root) && i-- > 0;) {
        if (!is_nameless(holding, sharers->roots[i] & ~MORE_ROOTS)) continue;
        sharers->roots[i] = root;
        break;
    }
    sharers->roots[1] |= MORE_ROOTS;
}

/* Passes go up and down the ranks in turn, so that a chain is covered whichever way it runs. */
static void find_sharers(struct holding *holding) {
    const struct dominance *dominance = holding->dominance;
    uint32_t count = (uint32_t)dominance->vertex.count;
    for (unsigned pass = 0; pass < SHARING_PASSES; pass++)
        for (uint32_t i = 1; i < count; i++) {
            uint32_t rank = pass % 2 ? count - i : i;
            if (dominance->dominator.rows[rank] || root_at(holding, rank)) continue;
            struct sharers *sharers = &holding->sharers.rows[rank];
            graph_each_target (source, &dominance->sources, rank) {
                uint32_t top = holding->tops.rows[*source], root = root_at(holding, top);
                struct sharers offered = root ? (struct sharers){{shown_root(holding, root)}}
                                              : holding->sharers.rows[top];
                add_sharer(holding, sharers, offered.roots[0]);
                add_sharer(holding, sharers, offered.roots[1]);
            }
        }
}

/* Where a key's branch is noted. Once the table is half full, that is a slot that stays empty. */
static struct lookup *look_up(struct holding *holding, uint64_t key) {
    size_t mask = holding->lookups.count - 1;
    for (size_t at = hash_word(key) >> 32 & mask;; at = (at + 1) & mask) {
        struct lookup *slot = &holding->lookups.rows[at];
        if (!slot->branch || slot->key == key) return slot;
    }
}

static bool has_room(const struct holding *holding) {
    return holding->lookup_count < holding->lookups.count / 2;
}

static uint32_t remember(struct holding *holding, struct lookup *slot, uint64_t key,
                         uint32_t branch) {
    holding->lookup_count++;
    *slot = (struct lookup){key, branch};
    return branch;
}

static uint32_t add_branch(struct scanning *scanning, struct branch_row row) {
    scan_push(scanning, &scanning->branches, row);
    return (uint32_t)scanning->branches.count - 1;
}

/* Branch 0 takes what there is no room to tell apart. */
static uint32_t holder_branch(struct holding *holding, struct sharers sharers) {
    uint32_t first = sharers.roots[0], second = sharers.roots[1] & ~MORE_ROOTS;
    if (second && second < first) first = second, second = sharers.roots[0];
    uint64_t key = (uint64_t)(first | MORE_ROOTS) << 32 | second | (sharers.roots[1] & MORE_ROOTS);
    struct lookup *slot = look_up(holding, key);
    if (slot->branch || holding->lookup_count >= holding->lookups.count * 3 / 4)
        return slot->branch;
    struct branch_row row = {.roots = {first, second}, .more_roots = sharers.roots[1] & MORE_ROOTS};
    return remember(holding, slot, key, add_branch(holding->scanning, row));
}

/* A stack that is in the chain already folds back to its place there, so a list is one branch. */
static uint32_t child_branch(struct holding *holding, uint32_t parent, uint32_t node) {
    const struct branch_row *rows = holding->scanning->branches.rows;
    if (!parent || (rows[parent].node == node && rows[parent].depth)) return parent;
    uint64_t key = (uint64_t)parent << 32 | node;
    struct lookup *slot = look_up(holding, key);
    if (slot->branch) return slot->branch;
    uint32_t at = parent;
    while (rows[at].depth && rows[at].node != node) at = rows[at].parent;
    if (!has_room(holding)) return rows[at].depth ? at : parent;
    if (!rows[at].depth)
        at = rows[parent].depth == DEPTH_MAX
                 ? parent
                 : add_branch(holding->scanning,
                              (struct branch_row){
                                  .parent = parent, .depth = rows[parent].depth + 1, .node = node});
    return remember(holding, slot, key, at);
}

/* `tops` gives way to each block's branch, rank by rank. */
static void grow_branches(struct holding *holding) {
    struct scanning *scanning = holding->scanning;
    const struct dominance *dominance = holding->dominance;
    uint32_t *branches = holding->tops.rows;
    for (uint32_t rank = 1; rank < dominance->vertex.count && !scanning->failed; rank++) {
        fetch_ahead(holding, rank);
        if (root_at(holding, rank)) continue;
        uint32_t above = dominance->dominator.rows[rank], block = dominance->vertex.rows[rank];
        uint32_t root = above ? root_at(holding, above) : 0;
        uint32_t branch =
            root    ? holder_branch(holding, (struct sharers){{shown_root(holding, root)}})
            : above ? branches[above]
                    : holder_branch(holding, holding->sharers.rows[rank]);
        if (!scanning->of_runtime.rows[block] && scanning->blocks.facts.rows[block].cell) {
            branch = child_branch(holding, branch, node_of(scanning, block));
            scanning->branches.rows[branch].kept += block_amount(&scanning->blocks, block);
        }
        branches[rank] = branch;
    }
    for (size_t i = scanning->branches.count; i-- > 1;) {
        const struct branch_row *row = &scanning->branches.rows[i];
        if (row->parent) scanning->branches.rows[row->parent].kept += row->kept;
    }
}

void holders_find(struct scanning *scanning) {
    struct holding holding = {.scanning = scanning, .dominance = &scanning->dominance};
    size_t count = scanning->dominance.vertex.count;
    scanning->failed = !dominance_settle(&scanning->dominance, &scanning->graph) ||
                       !list_resize(&holding.tops, count) ||
                       !list_resize(&holding.sharers, count) ||
                       !list_resize(&holding.sums, scanning->roots.count) ||
                       !list_resize(&holding.lookups, 4 * (size_t)BRANCHES_MAX) ||
                       !list_resize(&scanning->branches, 1);
    if (!scanning->failed) {
        find_tops(&holding);
        join_words(&holding);
        find_sharers(&holding);
        grow_branches(&holding);
    }
    list_close(&holding.tops);
    list_close(&holding.sharers);
    list_close(&holding.sums);
    list_close(&holding.lookups);
}

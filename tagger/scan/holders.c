/* From the tree of dominators to one that a person can read: for each holder, the chains of stacks
 * through which it keeps its blocks.
 *
 * A holder is a root, or else the roots that share a block which none of them dominates. Each word
 * of a variable is a root of its own under the variable's, so that a large structure's fields are
 * told apart, while a list that has its head and tail in one variable is not shared. */
#include "tagger/base/tree.h"
#include "tagger/scan/scanning.h"

enum { DEPTH_MAX = 32, BRANCHES_MAX = 1 << 18, SHARING_PASSES_MAX = 16 };
#define MORE_ROOTS (UINT32_C(1) << 31)

/* Up to two roots, each plus one. The second may have MORE_ROOTS. */
struct sharers {
    uint32_t roots[2];
};

struct root_sum {
    uint64_t bytes;
    uint64_t stake;    /* the bytes under the shared blocks that it leads straight to */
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
    /* By rank. Until the stakes are known, a shared block has the bytes that it dominates. */
    LIST(union {
        struct sharers sharers;
        uint64_t bytes;
    })
    shared;
    LIST(struct root_sum) sums;  /* by root */
    LIST(struct lookup) lookups; /* a hash table */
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

/* In the order of ranks, blocks lie all over. gcc drops a call that only prefetches. */
ALWAYS_INLINE void fetch_ahead(const struct holding *holding, uint32_t rank) {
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

static bool is_shared(const struct holding *holding, uint32_t rank) {
    return !holding->dominance->dominator.rows[rank] && !root_at(holding, rank);
}

static void weigh_stakes(struct holding *holding) {
    const struct dominance *dominance = holding->dominance;
    const uint32_t *tops = holding->tops.rows;
    for (uint32_t rank = 1; rank < dominance->vertex.count; rank++)
        if (!root_at(holding, tops[rank]))
            holding->shared.rows[tops[rank]].bytes +=
                holding->scanning->blocks.facts.rows[dominance->vertex.rows[rank]].size;
    for (uint32_t rank = 1; rank < dominance->vertex.count; rank++) {
        if (!is_shared(holding, rank)) continue;
        graph_each_target (source, &dominance->sources, rank) {
            uint32_t root = root_at(holding, tops[*source]);
            if (root)
                holding->sums.rows[shown_root(holding, root) - 1].stake +=
                    holding->shared.rows[rank].bytes;
        }
        holding->shared.rows[rank].bytes = 0;
    }
}

/* Roots with names come first, and then those with most at stake. A stale pointer leads to one
 * node of a structure, and its owner to the whole. */
static bool outranks(const struct holding *holding, uint32_t root, uint32_t other) {
    if (!other) return true;
    if (is_nameless(holding, root) != is_nameless(holding, other))
        return is_nameless(holding, other);
    uint64_t stake = holding->sums.rows[root - 1].stake,
             others = holding->sums.rows[other - 1].stake;
    return stake != others ? stake > others : root < other;
}

/* Keeps the two that rank first, and one word of any variable. The order of the offers makes no
 * difference, or the nodes of one structure would be split among several pairs. */
static void add_sharer(const struct holding *holding, struct sharers *sharers, uint32_t offered) {
    uint32_t more = (sharers->roots[1] | offered) & MORE_ROOTS, root = offered & ~MORE_ROOTS;
    uint32_t first = sharers->roots[0], second = sharers->roots[1] & ~MORE_ROOTS;
    if (!root || root == first || root == second) {
        sharers->roots[1] |= more;
        return;
    }
    if (!first || whole_of(holding, first) == whole_of(holding, root)) {
        if (outranks(holding, root, first)) first = root;
    } else {
        if (second && whole_of(holding, second) != whole_of(holding, root)) more = MORE_ROOTS;
        if (outranks(holding, root, second)) second = root;
    }
    *sharers = second && outranks(holding, second, first)
                   ? (struct sharers){{second, first | more}}
                   : (struct sharers){{first, second | more}};
}

/* True if the block has learned of another. */
static bool gather_sharers(struct holding *holding, uint32_t rank) {
    struct sharers *sharers = &holding->shared.rows[rank].sharers, before = *sharers;
    graph_each_target (source, &holding->dominance->sources, rank) {
        uint32_t top = holding->tops.rows[*source], root = root_at(holding, top);
        struct sharers offered = root ? (struct sharers){{shown_root(holding, root)}}
                                      : holding->shared.rows[top].sharers;
        add_sharer(holding, sharers, offered.roots[0]);
        add_sharer(holding, sharers, offered.roots[1]);
    }
    return sharers->roots[0] != before.roots[0] || sharers->roots[1] != before.roots[1];
}

/* Passes go up and down the ranks in turn, so that a chain is covered whichever way it runs. */
static void find_sharers(struct holding *holding) {
    uint32_t count = (uint32_t)holding->dominance->vertex.count;
    bool changed = true;
    for (unsigned pass = 0; changed && pass < SHARING_PASSES_MAX; pass++) {
        changed = false;
        for (uint32_t i = 1; i < count; i++) {
            uint32_t rank = pass % 2 ? count - i : i;
            if (is_shared(holding, rank)) changed |= gather_sharers(holding, rank);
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
                    : holder_branch(holding, holding->shared.rows[rank].sharers);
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
                       !list_resize(&holding.tops, count) || !list_resize(&holding.shared, count) ||
                       !list_resize(&holding.sums, scanning->roots.count) ||
                       !list_resize(&holding.lookups, 4 * (size_t)BRANCHES_MAX) ||
                       !list_resize(&scanning->branches, 1);
    if (!scanning->failed) {
        find_tops(&holding);
        join_words(&holding);
        weigh_stakes(&holding);
        find_sharers(&holding);
        grow_branches(&holding);
    }
    list_close(&holding.tops);
    list_close(&holding.shared);
    list_close(&holding.sums);
    list_close(&holding.lookups);
}

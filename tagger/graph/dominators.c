/* Dominators by the Semi-NCA algorithm of Georgiadis and Tarjan. */
#include "tagger/graph/graph.h"

enum { LOOKAHEAD = 4, EDGES_AHEAD = 16 };

void graph_close(struct graph *graph) {
    list_close(&graph->first);
    list_close(&graph->targets);
}

/* Until dominance_settle, `dominator` holds each rank's parent in the search. */
static bool enter(struct dominance *dominance, uint32_t vertex, uint32_t parent) {
    dominance->rank.rows[vertex] = (uint32_t)dominance->vertex.count;
    return list_push(&dominance->vertex, vertex) && list_push(&dominance->dominator, parent);
}

/* `cursors` has, for each vertex on the way down, the next of its edges to follow. */
static bool search(struct dominance *dominance, const struct graph *graph, uint32_t start,
                   index_list *cursors) {
    const uint32_t *first = graph->first.rows;
    uint32_t at = (uint32_t)dominance->vertex.count;
    if (!enter(dominance, start, 0) || !list_push(cursors, first[start])) return false;
    while (at) {
        uint32_t *cursor = &cursors->rows[cursors->count - 1];
        if (*cursor == first[dominance->vertex.rows[at] + 1]) {
            cursors->count--;
            at = dominance->dominator.rows[at];
            continue;
        }
        /* In a large array of pointers, this hides the wait for each. */
        if (*cursor + LOOKAHEAD < graph->targets.count) {
            uint32_t ahead = graph->targets.rows[*cursor + LOOKAHEAD];
            __builtin_prefetch(&dominance->rank.rows[ahead]);
            __builtin_prefetch(&first[ahead]);
        }
        uint32_t target = graph->targets.rows[(*cursor)++];
        if (dominance->rank.rows[target]) continue;
        if (!enter(dominance, target, at) || !list_push(cursors, first[target])) return false;
        at = dominance->rank.rows[target];
    }
    return true;
}

bool dominance_reach(struct dominance *dominance, const struct graph *graph, const uint32_t *starts,
                     size_t count) {
    bool good = dominance->vertex.count ||
                (list_resize(&dominance->rank, graph_size(graph)) &&
                 list_resize(&dominance->vertex, 1) && list_resize(&dominance->dominator, 1));
    index_list cursors = {0};
    for (size_t i = 0; good && i < count; i++) good = search(dominance, graph, starts[i], &cursors);
    list_close(&cursors);
    return good && list_push(&dominance->tier_ends, (uint32_t)dominance->vertex.count);
}

/* For a pass over all edges: where one that comes a little later leads, or else 0. */
static uint32_t target_ahead(const struct graph *graph, size_t edge) {
    return edge + EDGES_AHEAD < graph->targets.count ? graph->targets.rows[edge + EDGES_AHEAD] : 0;
}

/* Makes the graph's edges lead to ranks, with 0 for those that don't count, and counts how many
 * lead to each. */
static void count_sources(struct dominance *dominance, struct graph *graph, uint32_t *counts) {
    const uint32_t *rank = dominance->rank.rows;
    for (uint32_t vertex = 0; vertex < graph_size(graph); vertex++) {
        uint32_t tier_start = rank[vertex] ? 1 : UINT32_MAX;
        list_each (end, &dominance->tier_ends)
            if (*end <= rank[vertex]) tier_start = *end;
        for (uint32_t i = graph->first.rows[vertex]; i < graph->first.rows[vertex + 1]; i++) {
            __builtin_prefetch(&rank[target_ahead(graph, i)]);
            uint32_t target = rank[graph->targets.rows[i]];
            graph->targets.rows[i] = target >= tier_start ? target : 0;
        }
    }
    for (size_t i = 0; i < graph->targets.count; i++) {
        __builtin_prefetch(&counts[target_ahead(graph, i)], 1);
        counts[graph->targets.rows[i]] += graph->targets.rows[i] != 0;
    }
}

static bool turn_round(struct dominance *dominance, struct graph *graph) {
    struct graph *sources = &dominance->sources;
    size_t count = dominance->vertex.count;
    if (!list_resize(&sources->first, count + 1)) return false;
    uint32_t *ends = sources->first.rows;
    count_sources(dominance, graph, ends);
    for (size_t rank = 1; rank <= count; rank++) ends[rank] += ends[rank - 1];
    if (!list_resize(&sources->targets, ends[count])) return false;
    for (uint32_t vertex = 0; vertex < graph_size(graph); vertex++)
        for (size_t i = graph->first.rows[vertex]; i < graph->first.rows[vertex + 1]; i++) {
            __builtin_prefetch(&ends[target_ahead(graph, i + EDGES_AHEAD)], 1);
            __builtin_prefetch(&sources->targets.rows[ends[target_ahead(graph, i)]], 1);
            uint32_t target = graph->targets.rows[i];
            if (target) sources->targets.rows[--ends[target]] = dominance->rank.rows[vertex];
        }
    return true;
}

/* A rank in the forest of those that have been dealt with. `least` is the least semidominator from
 * it up to, but without, `ancestor`. */
struct link {
    uint32_t ancestor, least;
};

/* Shortens the way up from a rank above `current`, turning the links round to find the way back. */
static uint32_t least_above(struct link *links, uint32_t rank, uint32_t current) {
    uint32_t below = 0;
    while (links[rank].ancestor > current) {
        uint32_t ancestor = links[rank].ancestor;
        links[rank].ancestor = below;
        below = rank;
        rank = ancestor;
    }
    while (below) {
        uint32_t next = links[below].ancestor;
        links[below].ancestor = links[rank].ancestor;
        if (links[rank].least < links[below].least) links[below].least = links[rank].least;
        rank = below;
        below = next;
    }
    return links[rank].least;
}

static void find_semidominators(const struct dominance *dominance, struct link *links,
                                uint32_t *semis) {
    for (uint32_t rank = (uint32_t)dominance->vertex.count - 1; rank; rank--) {
        uint32_t semi = dominance->dominator.rows[rank];
        graph_each_target (source, &dominance->sources, rank) {
            uint32_t offer = *source <= rank ? *source : least_above(links, *source, rank);
            if (offer < semi) semi = offer;
        }
        semis[rank] = semi;
        links[rank] = (struct link){dominance->dominator.rows[rank], semi};
    }
}

/* A rank's dominator is its parent's nearest that is no deeper than its semidominator. The plain
 * climb is quadratic on a long list whose nodes are also pointed at from above, so each rank gets
 * a jump pointer, as in Myers's random-access stack. */
static void find_dominators(uint32_t *dominator, size_t count, const uint32_t *semis, void *room) {
    struct {
        uint32_t jump, depth;
    } *tree = room;
    tree[0].jump = tree[0].depth = 0;
    for (size_t rank = 1; rank < count; rank++) {
        uint32_t at = dominator[rank];
        while (at > semis[rank]) at = tree[at].jump > semis[rank] ? tree[at].jump : dominator[at];
        dominator[rank] = at;
        uint32_t jump = tree[at].jump;
        bool even =
            tree[at].depth - tree[jump].depth == tree[jump].depth - tree[tree[jump].jump].depth;
        tree[rank].jump = even ? tree[jump].jump : at;
        tree[rank].depth = tree[at].depth + 1;
    }
}

bool dominance_settle(struct dominance *dominance, struct graph *graph) {
    bool good = turn_round(dominance, graph);
    graph_close(graph);
    list_close(&dominance->rank);
    size_t count = dominance->vertex.count;
    LIST(struct link) links = {0};
    index_list semis = {0};
    good = good && list_resize(&links, count) && list_resize(&semis, count);
    if (good) {
        find_semidominators(dominance, links.rows, semis.rows);
        find_dominators(dominance->dominator.rows, count, semis.rows, links.rows);
    }
    list_close(&links);
    list_close(&semis);
    return good;
}

void dominance_close(struct dominance *dominance) {
    list_close(&dominance->rank);
    list_close(&dominance->vertex);
    list_close(&dominance->dominator);
    list_close(&dominance->tier_ends);
    graph_close(&dominance->sources);
}

/* What points at what, and what follows from that alone: which vertices can be reached, which one
 * alone keeps each of them, and where the unreached structures begin. No malloc, no recursion, and
 * time nearly linear in the edges. Each function is false when memory is short. */
#pragma once

#include "tagger/base/list.h"

/* The edges of vertex v are targets[first[v]] up to targets[first[v + 1]]. */
struct graph {
    index_list first, targets;
};

static inline uint32_t graph_size(const struct graph *graph) {
    return (uint32_t)graph->first.count - 1;
}

#define graph_each_target(target, graph, vertex)                                         \
    for (const uint32_t *(target) = (graph)->targets.rows + (graph)->first.rows[vertex]; \
         (target) < (graph)->targets.rows + (graph)->first.rows[(vertex) + 1]; (target)++)

void graph_close(struct graph *graph);

/* The reached vertices have ranks from 1, in the order of a depth-first search. Rank 0 stands for
 * the origin, which has an edge to every start. */
struct dominance {
    index_list rank;      /* by vertex; 0 if it is not reached */
    index_list vertex;    /* by rank */
    index_list dominator; /* by rank: the immediate one, whose rank is lower */
    struct graph sources; /* the edges that count, turned round, between ranks */
    index_list tier_ends; /* the rank after each tier's last */
};

/* Reaches what it can from these starts, which are the next tier. An edge into an earlier tier
 * doesn't count, so a tier keeps only what the earlier ones don't reach. No edge may lead to a
 * start. `dominance` begins zeroed. */
bool dominance_reach(struct dominance *dominance, const struct graph *graph, const uint32_t *starts,
                     size_t count);

/* After the last tier: works out `sources` and `dominator`. To save memory it closes the graph and
 * `rank`. */
bool dominance_settle(struct dominance *dominance, struct graph *graph);

void dominance_close(struct dominance *dominance);

typedef void hanging_visitor(void *context, uint32_t head, uint32_t vertex);

/* Visits each vertex that has no rank and is below `end`, with the head that it hangs on. Heads are
 * the fewest such vertices from which all are reached, so a cycle has one; a head hangs on itself.
 */
bool graph_each_unreached(const struct graph *graph, const uint32_t *rank, uint32_t end,
                          hanging_visitor *visit, void *context);

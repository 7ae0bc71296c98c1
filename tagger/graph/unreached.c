#include "tagger/graph/graph.h"

struct flood {
    const struct graph *graph;
    const uint32_t *rank;
    LIST(uint8_t) passes; /* by vertex: the last that met it */
    index_list waiting;
    hanging_visitor *visit;
    void *context;
};

static bool flood_from(struct flood *flood, uint32_t head, uint8_t pass) {
    flood->passes.rows[head] = pass;
    if (!list_push(&flood->waiting, head)) return false;
    while (flood->waiting.count) {
        uint32_t vertex = flood->waiting.rows[--flood->waiting.count];
        if (flood->visit) flood->visit(flood->context, head, vertex);
        graph_each_target (target, flood->graph, vertex) {
            if (flood->rank[*target] || flood->passes.rows[*target] == pass) continue;
            flood->passes.rows[*target] = pass;
            if (!list_push(&flood->waiting, *target)) return false;
        }
    }
    return true;
}

/* The first pass floods from each vertex that is still dry. None of those can be reached from an
 * earlier one, so taken backwards, the ones that are still dry in the second pass are the heads. */
bool graph_each_unreached(const struct graph *graph, const uint32_t *rank, uint32_t end,
                          hanging_visitor *visit, void *context) {
    struct flood flood = {.graph = graph, .rank = rank, .context = context};
    index_list candidates = {0};
    bool good = list_resize(&flood.passes, graph_size(graph));
    for (uint32_t vertex = 0; good && vertex < end; vertex++)
        if (!rank[vertex] && !flood.passes.rows[vertex])
            good = list_push(&candidates, vertex) && flood_from(&flood, vertex, 1);
    flood.visit = visit;
    for (size_t i = candidates.count; good && i-- > 0;)
        if (flood.passes.rows[candidates.rows[i]] == 1)
            good = flood_from(&flood, candidates.rows[i], 2);
    list_close(&candidates);
    list_close(&flood.waiting);
    list_close(&flood.passes);
    return good;
}

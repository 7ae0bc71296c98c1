/* Reachability, dominators and the heads of lost structures, against their definitions. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "tagger/graph/graph.h"

TestSuite(graphs, .timeout = 120);

enum { VERTICES_MAX = 40, STARTS = 3, ROUNDS = 600, NONE = VERTICES_MAX };

/* The last vertices are the starts: two in the first tier, and one in the second. */
struct model {
    uint32_t count;
    uint64_t edges[VERTICES_MAX];
    uint32_t heads[VERTICES_MAX];
};

static uint64_t bit(uint32_t vertex) {
    return UINT64_C(1) << vertex;
}

static uint64_t reached(const struct model *model, uint64_t from, uint64_t avoiding) {
    uint64_t found = from & ~avoiding;
    for (uint64_t before = 0; found != before;) {
        before = found;
        for (uint32_t vertex = 0; vertex < model->count; vertex++)
            if (found & bit(vertex)) found |= model->edges[vertex] & ~avoiding;
    }
    return found;
}

static void add_vertex(struct graph *graph) {
    cr_assert(list_push(&graph->first, (uint32_t)graph->targets.count));
}

/* Half of the edges are short, which makes chains and deep trees. */
static void make_random(struct model *model, struct graph *graph, unsigned *seed) {
    *model = (struct model){.count = STARTS + 1 + (uint32_t)rand_r(seed) % (VERTICES_MAX - STARTS)};
    uint32_t blocks = model->count - STARTS;
    int most = 2 + rand_r(seed) % 3;
    for (uint32_t vertex = 0; vertex < model->count; vertex++) {
        add_vertex(graph);
        for (int left = rand_r(seed) % (most + 1); left > 0; left--) {
            uint32_t step = (uint32_t)rand_r(seed);
            uint32_t target = (rand_r(seed) % 2 ? vertex + 1 + step % 2 : step) % blocks;
            model->edges[vertex] |= bit(target);
            cr_assert(list_push(&graph->targets, target));
        }
        model->heads[vertex] = NONE;
    }
    add_vertex(graph);
}

static void note_head(void *context, uint32_t head, uint32_t vertex) {
    struct model *model = context;
    cr_assert_eq(model->heads[vertex], NONE);
    model->heads[vertex] = head;
}

static void check_heads(const struct model *model, uint64_t held) {
    uint64_t heads = 0;
    for (uint32_t vertex = 0; vertex < model->count; vertex++) {
        uint32_t head = model->heads[vertex];
        cr_assert_eq(head == NONE, (held & bit(vertex)) != 0);
        if (head == NONE) continue;
        cr_assert(model->heads[head] == head && reached(model, bit(head), held) & bit(vertex));
        heads |= bit(head);
    }
    for (uint32_t vertex = 0; vertex < model->count; vertex++)
        if (heads & bit(vertex))
            cr_assert_eq(reached(model, bit(vertex), held) & heads, bit(vertex));
}

/* A vertex dominates those that can't be reached without it. */
static void check_dominators(const struct model *model, const struct dominance *dominance,
                             uint64_t first_starts, uint64_t later_start) {
    uint64_t first_tier = reached(model, first_starts, 0), dominated[VERTICES_MAX] = {0};
    for (uint32_t rank = 1; rank < dominance->vertex.count; rank++)
        for (uint32_t above = rank; above; above = dominance->dominator.rows[above])
            dominated[dominance->vertex.rows[above]] |= bit(dominance->vertex.rows[rank]);
    uint64_t held = reached(model, first_starts | later_start, 0);
    for (uint32_t vertex = 0; vertex < model->count; vertex++) {
        uint64_t kept = reached(model, first_starts, bit(vertex)) |
                        reached(model, later_start, first_tier | bit(vertex));
        cr_assert_eq(dominated[vertex], held & ~kept);
    }
}

Test(graphs, random_graphs_agree_with_a_naive_model) {
    unsigned seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        struct model model;
        struct graph graph = {0};
        struct dominance dominance = {0};
        make_random(&model, &graph, &seed);
        const uint32_t starts[STARTS] = {model.count - 3, model.count - 2, model.count - 1};
        cr_assert(dominance_reach(&dominance, &graph, starts, 2) &&
                  dominance_reach(&dominance, &graph, starts + 2, 1));
        cr_assert(graph_each_unreached(&graph, dominance.rank.rows, starts[0], note_head, &model));
        uint64_t first_starts = bit(starts[0]) | bit(starts[1]);
        check_heads(&model, reached(&model, first_starts | bit(starts[2]), 0));
        cr_assert(dominance_settle(&dominance, &graph));
        check_dominators(&model, &dominance, first_starts, bit(starts[2]));
        dominance_close(&dominance);
    }
}

/* A search that recursed would overflow its stack here, and a plain climb would take hours. Each
 * node of the list points at the next and at a leaf; the last points at every leaf too. */
Test(graphs, a_long_list_whose_end_points_back_at_everything_is_settled) {
    enum { NODES = 300000 };
    struct graph graph = {0};
    bool made = true;
    for (uint32_t vertex = 0; vertex <= 2 * NODES; vertex++) {
        made &= list_push(&graph.first, (uint32_t)graph.targets.count);
        if (vertex + 1 < NODES)
            made &=
                list_push(&graph.targets, vertex + 1) && list_push(&graph.targets, NODES + vertex);
        for (uint32_t leaf = 0; vertex + 1 == NODES && leaf < NODES; leaf++)
            made &= list_push(&graph.targets, NODES + leaf);
    }
    struct dominance dominance = {0};
    cr_assert(made && dominance_reach(&dominance, &graph, &(uint32_t){0}, 1) &&
              dominance_settle(&dominance, &graph));
    uint32_t wrong = 0;
    for (uint32_t rank = 2; rank <= 2 * NODES; rank++) {
        uint32_t vertex = dominance.vertex.rows[rank];
        wrong += dominance.vertex.rows[dominance.dominator.rows[rank]] !=
                 (vertex < NODES ? vertex - 1 : vertex - NODES);
    }
    cr_assert_eq(wrong, 0);
    dominance_close(&dominance);
}

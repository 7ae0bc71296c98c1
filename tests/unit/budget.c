#include "tagger/heap/budget.h"
#include "tests/support/accounts.h"

#include <criterion/criterion.h>

enum { BUDGET = 1 << 20, RUNTIME_CALLS = 40, DEPTH = 30, STACKS = 20000 };

/* Each stack is calls of the runtime, but for one at any depth that gives its tag. */
Test(budget, past_the_budget_memory_stops_growing_and_tags_stay_exact) {
    heap.stack_budget = BUDGET;
    open_accounts("tag ruled library third");
    struct account account = account_named("main");
    const char *const modules[] = {"first", "second", "third"};
    const char *const tags[] = {"first", "second", "ruled"};
    uint32_t runtime[RUNTIME_CALLS], first_cell = 0;
    for (unsigned i = 0; i < RUNTIME_CALLS; i++) runtime[i] = call_in("libc", i + 1, true);
    int64_t expected[3] = {0};
    for (uintptr_t i = 0; i <= STACKS; i++) {
        uint64_t seed = i % STACKS + 1;
        uint32_t calls[DEPTH];
        for (unsigned at = 0; at < DEPTH; at++)
            calls[at] = runtime[random_below(&seed, RUNTIME_CALLS)];
        uint64_t module = random_below(&seed, 3);
        calls[random_below(&seed, DEPTH)] = call_in(modules[module], 1, false);
        uint32_t cell = budget_cell(&heap, &account, calls, DEPTH, (union context){0});
        if (i == 0) first_cell = cell;
        if (i == STACKS) cr_assert_eq(cell, first_cell, "a known stack keeps its cell");
        heap_count_allocation(&heap, &account, cell, (i + 1) * 64, 10);
        expected[module] += 10;
    }
    for (unsigned i = 0; i < 3; i++)
        cr_assert_eq(take_census()->tags[ledger_tag(&heap.ledger, tags[i])].live[BYTES],
                     expected[i]);
    const struct ledger_view *view = &heap.ledger.view;
    cr_assert_leq(view_count(view, SECTION_CELLS) * BUDGET_CELL_BYTES +
                      view_count(view, SECTION_NODES) * BUDGET_NODE_BYTES,
                  BUDGET + 2048);
    cr_assert(has_limit("recursion_folded") && has_limit("stacks_shortened") &&
              has_limit("stacks_dropped"));
}

/* A heap's accounts in private memory, for the tests that drive the tagger directly. Header only,
 * so that the thread stress programs, which have no Criterion, can use it too. */
#pragma once

#include "tagger/base/text.h"
#include "tagger/heap/stacks.h"
#include "tagger/heap/threads.h"
#include "tagger/trace/census.h"

#include <assert.h>

static struct heap heap;
static struct rules heap_rules;
static struct account spare_account;

/* `descriptor` is the ledger's file, or -1. `coarse_from` is 0 for blocks spaced as glibc's are. */
static inline void open_accounts_in(int descriptor, const char *rules, size_t coarse_from) {
    struct rules_error error;
    assert(rules_parse(&heap_rules, rules, strlen(rules), &error));
    assert(ledger_open(&heap.ledger, descriptor, 1, &(struct identity){.program = "test"}) == 0);
    blockmap_open(&heap.blocks, coarse_from);
    assert(heap_open(&heap, &heap_rules) && threads_enter_spare(&heap, &spare_account));
}

static inline void open_accounts(const char *rules) {
    open_accounts_in(-1, rules, 0);
}

static inline struct account account_named(const char *name) {
    struct account account;
    assert(threads_enter(&heap, &account, name, 1));
    return account;
}

static inline uint32_t call_in(const char *module, uint64_t address, bool runtime) {
    struct module_record facts = {.runtime = runtime};
    text_copy(facts.name, sizeof facts.name, module);
    text_copy(facts.path, sizeof facts.path, module);
    return stacks_call(
        &heap, (struct call_record){.address = address, .module = stacks_module(&heap, &facts)});
}

static inline uint32_t cell_tagged(const struct account *account, const char *tag) {
    return stacks_cell(&heap, account, 0,
                       (union context){.pushed_tag = ledger_tag(&heap.ledger, tag)});
}

static inline void free_block(struct account *account, uintptr_t address) {
    bool ordinary;
    struct block block;
    if (!blockmap_take_quickly(&heap.blocks, address, &block))
        block = blockmap_take(&heap.blocks, address, &ordinary);
    if (block.cell) heap_count_free(&heap, account, address, block);
}

/* Good until the next call. */
static inline const struct census *take_census(void) {
    static struct census census;
    census_close(&census);
    census_open(&census);
    census_begin(&census, &heap.ledger.view);
    assert(census_take(&census, &heap.ledger.view, NULL, NULL));
    return &census;
}

static inline bool has_limit(const char *code) {
    for (uint32_t i = 0; i < view_count(&heap.ledger.view, SECTION_LIMITS); i++)
        if (strcmp(heap.ledger.view.limits[i].code, code) == 0) return true;
    return false;
}

static inline uint64_t random_below(uint64_t *state, uint64_t bound) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (*state >> 24) % bound;
}

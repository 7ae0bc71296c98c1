/* Seeded random histories, counted by the tagger and by a model that is too plain to be wrong. */
#include "tests/support/accounts.h"

#include <criterion/criterion.h>
#include <stdio.h>

enum { SLOTS = 300, TAGS = 5, THREADS = 3, STEPS = 20000, SLOT_SPACING = 1 << 21 };

struct row {
    int64_t allocs, alloc_bytes, live_blocks, live_bytes, at_peak_bytes;
};

static struct {
    struct {
        bool live;
        int64_t size;
        unsigned tag, thread;
    } slots[SLOTS];
    struct row tags[TAGS], threads[THREADS], total;
    int64_t temporary;
    int last_slot[THREADS];
} model;

static struct account accounts[THREADS];
static uint16_t tag_ids[TAGS];

static void change(struct row *row, int64_t blocks, int64_t size) {
    row->allocs += blocks > 0;
    row->alloc_bytes += blocks > 0 ? size : 0;
    row->live_blocks += blocks;
    row->live_bytes += blocks * size;
}

static void model_count(int slot, int64_t blocks) {
    change(&model.tags[model.slots[slot].tag], blocks, model.slots[slot].size);
    change(&model.threads[model.slots[slot].thread], blocks, model.slots[slot].size);
    change(&model.total, blocks, model.slots[slot].size);
    model.slots[slot].live = blocks > 0;
    if (model.total.live_bytes <= model.total.at_peak_bytes) return;
    model.total.at_peak_bytes = model.total.live_bytes;
    for (int i = 0; i < TAGS; i++) model.tags[i].at_peak_bytes = model.tags[i].live_bytes;
}

/* Some lie at the very end of a leaf of the block map, and half in a granule's second half. */
static uintptr_t address_of(int slot) {
    return (uintptr_t)(slot + 1) * SLOT_SPACING - (slot % 2 ? 16 : 32);
}

static void step(uint64_t *seed, unsigned threads) {
    static const uint64_t scales[] = {1, 40, 300, 5000, 1 << 20};
    int slot = (int)random_below(seed, SLOTS);
    unsigned thread = (unsigned)random_below(seed, threads);
    if (random_below(seed, 5) == 0) slot = model.last_slot[thread];
    if (model.slots[slot].live) {
        model.temporary += model.slots[slot].thread == thread && model.last_slot[thread] == slot;
        model_count(slot, -1);
        free_block(&accounts[thread], address_of(slot));
        return;
    }
    unsigned tag = (unsigned)random_below(seed, TAGS);
    uint64_t size = random_below(seed, scales[random_below(seed, 5)]);
    model.slots[slot].size = (int64_t)size;
    model.slots[slot].tag = tag;
    model.slots[slot].thread = thread;
    model.last_slot[thread] = slot;
    model_count(slot, 1);
    uint32_t node = stacks_node(&heap, 0, call_in("program", random_below(seed, 20) + 1, false));
    uint32_t cell =
        stacks_cell(&heap, &accounts[thread], node, (union context){.pushed_tag = tag_ids[tag]});
    heap_count_allocation(&heap, &accounts[thread], cell, address_of(slot), size);
}

static void assert_counts(const struct figures *got, const struct row *expected) {
    cr_assert_eq(got->allocated[BLOCKS], expected->allocs);
    cr_assert_eq(got->allocated[BYTES], expected->alloc_bytes);
    cr_assert_eq(got->live[BLOCKS], expected->live_blocks);
    cr_assert_eq(got->live[BYTES], expected->live_bytes);
}

static void compare(unsigned threads) {
    const struct census *census = take_census();
    assert_counts(&census->total, &model.total);
    cr_assert_eq(census->total.temporary, model.temporary);
    for (unsigned i = 0; i < threads; i++)
        assert_counts(&census->threads[accounts[i].thread], &model.threads[i]);
    for (int i = 0; i < TAGS; i++) {
        assert_counts(&census->tags[tag_ids[i]], &model.tags[i]);
        if (threads == 1)
            cr_assert_eq(census->tags[tag_ids[i]].at_peak_bytes, model.tags[i].at_peak_bytes);
    }
    int64_t error = llabs(census->total.at_peak_bytes - model.total.at_peak_bytes);
    cr_assert_leq(error, threads == 1 ? 0 : 2 * threads * BALANCE_BATCH);
}

static void play(uint64_t seed, unsigned threads, size_t coarse_from) {
    open_accounts_in(-1, "", coarse_from);
    for (unsigned i = 0; i < threads; i++) accounts[i] = account_named("thread");
    for (int i = 0; i < TAGS; i++)
        tag_ids[i] = ledger_tag(&heap.ledger, (char[]){(char)('a' + i), 0});
    for (int i = 1; i <= STEPS; i++) {
        step(&seed, threads);
        if (i % 97 == 0) compare(threads);
    }
}

Test(ledger_model, one_thread_is_exact_peak_included) {
    play(1, 1, 0);
}

Test(ledger_model, tiny_blocks_in_the_fine_plane_are_exact) {
    play(2, 1, 17);
}

Test(ledger_model, threads_are_exact_and_their_peak_within_the_bound) {
    play(3, THREADS, 0);
}

Test(ledger_model, threads_with_tiny_blocks_are_exact) {
    play(4, THREADS, 17);
}

#include "tagger/heap/sweep.h"
#include "tests/support/accounts.h"

#include <criterion/criterion.h>

/* One leaf, whose 128 pages each have the entries of 32 KB. */
enum { START = 1 << LEAF_SHIFT, SPAN = 32 << 10, PAGES = 128, LATE = START + 5 * SPAN };

static struct account account;

static void allocate(uintptr_t address, size_t size) {
    heap_count_allocation(&heap, &account, cell_tagged(&account, "any"), address, size);
}

static void touch_every_page(void) {
    open_accounts("");
    account = account_named("main");
    for (uintptr_t address = START; address < START + PAGES * SPAN; address += SPAN) {
        allocate(address, 10);
        free_block(&account, address);
    }
}

static bool has_shortcut(void) {
    block_entry *entry;
    return blockmap_coarse_entry(&heap.blocks, START, &entry);
}

static bool finish_a_late_put(void) {
    cr_assert_not(has_shortcut());
    allocate(LATE, 10);
    return true;
}

Test(sweep, only_empty_pages_go_and_every_block_can_still_be_freed) {
    touch_every_page();
    /* The sizes of these lie in the next page, and in the page after the leaf. */
    const uintptr_t straddling[] = {START + 9 * SPAN - 32, START + PAGES * SPAN - 32};
    for (unsigned i = 0; i < 2; i++) allocate(straddling[i], 1000);
    struct sweep sweep = sweep_map(&heap.blocks, finish_a_late_put);
    cr_assert_eq(sweep.kept_bytes, 5 * PAGE_BYTES);
    cr_assert_eq(sweep.given_bytes, (PAGES + 1 - 5) * PAGE_BYTES);
    cr_assert(has_shortcut());
    free_block(&account, LATE);
    for (unsigned i = 0; i < 2; i++) free_block(&account, straddling[i]);
    cr_assert_eq(take_census()->total.live[BYTES], 0);
}

static bool give_up(void) {
    return false;
}

Test(sweep, nothing_goes_while_a_put_may_be_under_way) {
    touch_every_page();
    struct sweep sweep = sweep_map(&heap.blocks, give_up);
    cr_assert(sweep.unfinished && !sweep.given_bytes && has_shortcut());
}

static bool act_as_forked_child(void) {
    sweep_abandon(&heap.blocks);
    cr_assert(has_shortcut() && !heap.blocks.sweeping);
    return false;
}

Test(sweep, a_child_forked_during_a_sweep_gets_its_shortcuts_back) {
    touch_every_page();
    cr_assert(sweep_map(&heap.blocks, act_as_forked_child).unfinished);
}

#include "tagger/heap/inherit.h"
#include "tests/support/accounts.h"

#include <criterion/criterion.h>
#include <stdio.h>

static const struct figures *tag_figures(const char *name) {
    uint16_t tag = ledger_tag(&heap.ledger, name);
    return &take_census()->tags[tag];
}

Test(heap, packed_eight_byte_blocks_stay_apart) {
    open_accounts_in(-1, "", 17);
    struct account account = account_named("main");
    for (uintptr_t i = 0; i < 8; i++)
        heap_count_allocation(&heap, &account, cell_tagged(&account, "tiny"), 4096 + 8 * i, i + 1);
    free_block(&account, 4096 + 8 * 2);
    cr_assert_eq(tag_figures("tiny")->live[BYTES], 36 - 3);
}

Test(heap, a_pointer_into_a_block_frees_nothing) {
    open_accounts("");
    struct account account = account_named("main");
    heap_count_allocation(&heap, &account, cell_tagged(&account, "large"), 4096, UINT64_C(1) << 33);
    for (uintptr_t offset = 8; offset < 128; offset += 8) free_block(&account, 4096 + offset);
    free_block(&account, UINTPTR_MAX - 15);
    cr_assert_eq(tag_figures("large")->live[BYTES], INT64_C(1) << 33);
    free_block(&account, 4096);
    cr_assert_eq(tag_figures("large")->live[BYTES], 0);
}

Test(heap, a_missed_free_is_settled_when_its_address_is_reused) {
    open_accounts("");
    struct account account = account_named("main");
    uint32_t old = cell_tagged(&account, "old");
    heap_count_allocation(&heap, &account, old, 4096, 100);
    heap_count_allocation(&heap, &account, old, 8192, 1000);
    heap_count_allocation(&heap, &account, cell_tagged(&account, "new"), 4096, 7);
    heap_count_allocation(&heap, &account, cell_tagged(&account, "new"), 8192 + 64, 9);
    cr_assert_eq(tag_figures("old")->live[BYTES], 0);
    cr_assert_eq(tag_figures("new")->live[BYTES], 16);
    cr_assert(has_limit("missed_free"));
}

Test(heap, the_high_water_is_each_spans_own) {
    open_accounts("");
    struct account account = account_named("main");
    uint32_t cell = cell_tagged(&account, "frame");
    heap_count_allocation(&heap, &account, cell, 4096, 900);
    free_block(&account, 4096);
    heap_high_water(&account);
    heap_count_allocation(&heap, &account, cell, 4096, 100);
    heap_count_allocation(&heap, &account, cell, 8192, 200);
    free_block(&account, 8192);
    cr_assert_eq(heap_high_water(&account), 300);
    cr_assert_eq(heap_high_water(&account), 100);
}

static const char *tag_of(const struct account *account, uint32_t node, const char *pushed) {
    union context context = {.pushed_tag = pushed ? ledger_tag(&heap.ledger, pushed) : TAG_NONE};
    const struct ledger_view *view = &heap.ledger.view;
    return view->tags[view_cell_tag(view, &view->cells[stacks_cell(&heap, account, node, context)])]
        .name;
}

Test(heap, a_tag_is_the_first_of_push_function_library_thread_and_module) {
    open_accounts("tag by-library library libsql*\ntag by-thread thread bio_*");
    struct account plain = account_named("main");
    struct account ruled = account_named("bio_close");
    uint32_t program = stacks_node(&heap, 0, call_in("program", 1, false));
    uint32_t strdup = stacks_node(&heap, program, call_in("libc", 1, true));
    uint32_t library = stacks_node(&heap, program, call_in("libsqlite3", 1, false));
    struct call_record matched = {.address = 2,
                                  .rule_tag = ledger_tag(&heap.ledger, "by-function")};
    uint32_t function = stacks_node(&heap, stacks_node(&heap, 0, stacks_call(&heap, matched)),
                                    call_in("libsqlite3", 1, false));
    cr_assert_str_eq(tag_of(&plain, strdup, NULL), "program");
    cr_assert_str_eq(tag_of(&ruled, strdup, NULL), "by-thread");
    cr_assert_str_eq(tag_of(&ruled, library, NULL), "by-library");
    cr_assert_str_eq(tag_of(&ruled, function, NULL), "by-function");
    cr_assert_str_eq(tag_of(&ruled, function, "pushed"), "pushed");
}

Test(heap, tags_past_the_limit_share_the_overflow_row) {
    open_accounts("");
    struct account account = account_named("main");
    for (uintptr_t i = 1; i <= 5000; i++) {
        char name[32];
        snprintf(name, sizeof name, "tag %zu", i);
        heap_count_allocation(&heap, &account, cell_tagged(&account, name), i * 64, 10);
    }
    cr_assert_eq(take_census()->total.live[BYTES], 50000);
    cr_assert_eq(tag_figures("(overflow)")->live[BLOCKS], 5000 - (TAGS_MAX - 3));
    cr_assert(has_limit("tags_full"));
}

Test(heap, stacks_past_the_limit_share_the_overflow_row) {
    open_accounts("");
    heap.inherited_cells = CELLS_MAX - THREADS_MAX - 10; /* as if its ancestors had had the rest */
    struct account account = account_named("main");
    for (uintptr_t i = 1; i <= 20; i++) {
        uint32_t node = stacks_node(&heap, 0, call_in("program", i, false));
        heap_count_allocation(&heap, &account,
                              stacks_cell(&heap, &account, node, (union context){0}), i * 64, 10);
    }
    cr_assert_eq(take_census()->total.live[BYTES], 200);
    cr_assert_gt(tag_figures("(overflow)")->live[BLOCKS], 10);
    cr_assert(has_limit("stacks_full"));
}

static void run_threads(unsigned count, bool named_alike) {
    for (uintptr_t i = 1; i <= count; i++) {
        char name[32];
        snprintf(name, sizeof name, "worker-%zu", named_alike ? 0 : i);
        struct account account = account_named("server");
        threads_rename_self(&heap, &account, name);
        heap_count_allocation(&heap, &account, cell_tagged(&account, "work"), i * 64, 10);
        threads_release(&heap, &account);
    }
    cr_assert_eq(take_census()->total.live[BYTES], 10 * count);
}

Test(heap, finished_threads_fold_by_name_and_need_no_more_room) {
    open_accounts("");
    run_threads(3000, true);
    cr_assert_leq(view_count(&heap.ledger.view, SECTION_THREADS), THREADS_KEPT_APART + 8);
    cr_assert_leq(view_count(&heap.ledger.view, SECTION_CELLS), 2 * (THREADS_KEPT_APART + 8));
}

Test(heap, threads_of_ever_new_names_are_bounded_too) {
    open_accounts("");
    run_threads(THREAD_NAMES_MAX + 200, false);
    cr_assert_leq(view_count(&heap.ledger.view, SECTION_THREADS), THREAD_NAMES_MAX + 8);
    cr_assert(has_limit("threads_full"));
}

static struct account become_child(void) {
    struct inheritance inheritance;
    inherit_begin(&heap, &inheritance);
    cr_assert_eq(ledger_open(&heap.ledger, -1, 2, &(struct identity){0}), 0);
    inherit_finish(&heap, &inheritance);
    cr_assert(heap_open(&heap, &heap_rules));
    return account_named("child");
}

Test(heap, a_grandchild_inherits_what_its_parent_still_held) {
    open_accounts("");
    struct account account = account_named("main");
    heap_count_allocation(&heap, &account, cell_tagged(&account, "first"), 4096, 100);
    heap_count_allocation(&heap, &account, cell_tagged(&account, "first"), 8192, 2000);
    account = become_child();
    free_block(&account, 4096);
    heap_count_allocation(&heap, &account, cell_tagged(&account, "second"), 4096, 30);
    uint16_t first = ledger_tag(&heap.ledger, "first");
    uint16_t second = ledger_tag(&heap.ledger, "second");
    cr_assert_eq(heap.ledger.view.inherited[first].at_fork[BYTES], 2100);
    cr_assert_eq(heap.ledger.view.inherited[first].freed[BYTES], 100);
    cr_assert_eq(take_census()->total.live[BYTES], 30);
    become_child();
    cr_assert_eq(heap.ledger.view.inherited[first].at_fork[BYTES], 2000);
    cr_assert_eq(heap.ledger.view.inherited[second].at_fork[BYTES], 30);
    cr_assert_eq(take_census()->total.allocated[BLOCKS], 0);
}

Test(heap, a_child_knows_which_rules_its_parent_matched) {
    open_accounts("tag used library program\ntag unused library other");
    call_in("program", 1, false);
    become_child();
    cr_assert(heap.ledger.view.rules[0].matched);
    cr_assert_not(heap.ledger.view.rules[1].matched);
}

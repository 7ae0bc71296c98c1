/* The arithmetic of scopes, frames and requests. */
#include "tagger/time/groups.h"
#include "tests/support/stopwatches.h"

#include <stdio.h>

static struct stopwatch *const stopwatch = stopwatches;
static struct groups groups;

static uint64_t enter(uint16_t entry, uint64_t now) {
    return enter_by(stopwatch, true, entry, now);
}

static void leave(uint64_t token, uint64_t now) {
    leave_by(stopwatch, true, token, now, 0);
}

static void pass(uint16_t entry, uint64_t from, uint64_t to) {
    leave(enter(entry, from), to);
}

static void allocate(uintptr_t address, size_t size) {
    uint32_t cell = stacks_cell(&heap, accounts, 0, (union context){.scope = heap_nodes[0]});
    heap_count_allocation(&heap, accounts, cell, address, size);
}

static bool by_entry(const struct ledger_view *view __attribute__((unused)), union time_key *key) {
    bool of_scope = key->enclosing < ENCLOSING_FRAME;
    *key = (union time_key){.entry = key->entry};
    return of_scope;
}

static const struct group *sums(uint16_t entry) {
    if (!groups.rows) groups_open(&groups);
    cr_assert(groups_collect(&groups, &heap.ledger.view, by_entry));
    uint32_t index = 0;
    while (index < groups.count && groups.rows[index].key.entry != entry) index++;
    cr_assert_lt(index, groups.count);
    return &groups.rows[index];
}

static const struct timed_record *record(uint64_t seq) {
    static struct kept_record copy;
    cr_assert_eq(slots_find(&heap.ledger.view, seq, &copy), RING_WHOLE);
    return &copy.record;
}

#define assert_costs(entry, calls, in_all, own)                                          \
    do {                                                                                 \
        const struct group *got = sums(entry);                                           \
        cr_assert(got->count == (calls) && got->total == (in_all) && got->self == (own), \
                  "count %lu, total %lu, self %lu", got->count, got->total, got->self);  \
    } while (0)

Test(timing, self_is_total_less_children) {
    open_time_accounts((struct time_options){0});
    uint64_t outer = enter(span("outer"), 100);
    pass(span("inner"), 200, 260);
    leave(outer, 300);
    assert_costs(span("outer"), 1, 200, 140);
    assert_costs(span("inner"), 1, 60, 60);
}

Test(timing, recursion_is_not_counted_twice) {
    open_time_accounts((struct time_options){0});
    uint64_t outer = enter(span("walk"), 0);
    uint64_t between = enter(span("visit"), 10);
    uint64_t inner = enter(span("walk"), 20);
    allocate(4096, 100);
    leave(inner, 50);
    leave(between, 70);
    leave(outer, 100);
    assert_costs(span("walk"), 2, 100, 70);
    assert_costs(span("visit"), 1, 60, 30);
    cr_assert_eq(sums(span("walk"))->alloc_bytes, 100);
}

Test(timing, leaving_an_outer_scope_abandons_those_inside_and_a_stray_leave_does_nothing) {
    open_time_accounts((struct time_options){0});
    uint64_t outer = enter(span("outer"), 0);
    uint64_t lost = enter(span("lost"), 10);
    pass(span("done"), 20, 30);
    leave(outer, 100);
    for (uint64_t token = 0; token < 4; token++) leave(token, 200);
    leave(lost, 200);
    leave(outer, 200);
    assert_costs(span("outer"), 1, 100, 90);
    assert_costs(span("lost"), 0, 0, 0);
    cr_assert_eq(sums(span("lost"))->abandoned, 1);
    cr_assert_eq(heap_nodes[0], 0);
}

Test(timing, scopes_past_the_depth_limit_are_their_parents_time) {
    open_time_accounts((struct time_options){0});
    uint64_t tokens[200];
    for (unsigned i = 0; i < 200; i++) tokens[i] = enter(span("deep"), i);
    for (unsigned i = 200; i-- > 0;) leave(tokens[i], 1000 - i);
    assert_costs(span("deep"), 128, 1000, 1000);
    cr_assert(has_limit("scopes_deep"));
}

Test(timing, a_hostcall_has_the_class_of_most_of_its_time_or_else_of_its_calls) {
    open_time_accounts((struct time_options){0});
    uint16_t write = call("write", CLASS_FILE);
    for (int i = 0; i < 3; i++) pass(write, 0, 0);
    for (int i = 0; i < 4; i++) {
        uint64_t outer = enter(span(i % 2 ? "reply" : "notify"), 0);
        leave(enter_by(stopwatch, true, write | SCOPE_ON_SOCKET, 0), 0);
        leave(outer, 0);
    }
    cr_assert_eq(sums(write)->class, CLASS_SOCKET);
    uint16_t read = call("read", CLASS_FILE);
    for (uint64_t i = 0; i < 3; i++) pass(read, 10 * i, 10 * i + 5);
    leave(enter_by(stopwatch, true, read | SCOPE_ON_SOCKET, 100), 200);
    cr_assert_eq(sums(read)->class, CLASS_SOCKET);
}

Test(timing, totals_saturate) {
    open_time_accounts((struct time_options){0});
    for (int i = 0; i < 3; i++) pass(span("age"), 0, UINT64_C(1) << 63);
    assert_costs(span("age"), 3, UINT64_MAX, UINT64_MAX);
}

static int ascending(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

Test(timing, percentiles_are_within_two_percent_at_every_scale) {
    open_time_accounts((struct time_options){0});
    uint64_t seed = 4;
    for (unsigned bits = 1; bits <= 40; bits++) {
        char name[16];
        uint64_t costs[1000];
        snprintf(name, sizeof name, "%u", bits);
        for (unsigned i = 0; i < 1000; i++) {
            costs[i] = random_below(&seed, UINT64_C(1) << bits);
            pass(span(name), 0, costs[i]);
        }
        qsort(costs, 1000, sizeof *costs, ascending);
        const struct group *group = sums(span(name));
        struct histogram histogram;
        groups_histogram(&groups, &heap.ledger.view, group, &histogram);
        cr_assert_leq(
            labs((long)(histogram_percentile(&histogram, 50, group->worst) - costs[499])) * 50,
            (long)costs[499]);
        cr_assert_leq(
            labs((long)(histogram_percentile(&histogram, 99, group->worst) - costs[989])) * 50,
            (long)costs[989]);
        cr_assert_eq(group->worst, costs[999]);
    }
}

Test(timing, another_unit_of_cost_leaves_hostcalls_in_wall_time) {
    open_time_accounts((struct time_options){.cost = COST_INSTRUCTIONS});
    uint64_t outer = enter(span("outer"), 0);
    cost_clock = 1000;
    uint64_t inner = enter(call("read", CLASS_FILE), 10);
    cost_clock = 1300;
    leave(inner, 50);
    cost_clock = 5000;
    leave(outer, 60);
    assert_costs(span("outer"), 1, 5000, 4700);
    assert_costs(call("read", CLASS_FILE), 1, 40, 40);
}

Test(timing, a_checkpoint_costs_what_came_since_the_last) {
    open_time_accounts((struct time_options){0});
    stopwatch_checkpoint(stopwatch, named(ENTRY_CHECKPOINT, "first"), 70);
    stopwatch_checkpoint(stopwatch, named(ENTRY_CHECKPOINT, "second"), 100);
    assert_costs(named(ENTRY_CHECKPOINT, "first"), 1, 70, 70);
    assert_costs(named(ENTRY_CHECKPOINT, "second"), 1, 30, 30);
}

Test(timing, names_past_the_limit_share_an_overflow_entry) {
    open_time_accounts((struct time_options){0});
    for (int i = 0; i < 20000; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        uint16_t entry = span(name);
        if (i >= 16320) pass(entry, 0, 1);
    }
    assert_costs(span("(overflow)"), 20000 - 16320, 20000 - 16320, 20000 - 16320);
    cr_assert(has_limit("entries_full"));
}

Test(timing, a_phase_that_crosses_a_frames_end_is_split) {
    open_time_accounts((struct time_options){0});
    uint64_t phase = enter(named(ENTRY_PHASE, "load"), 30);
    stopwatch_end_frame(stopwatch, 100);
    leave(phase, 125);
    stopwatch_end_frame(stopwatch, 200);
    cr_assert(record(0)->wall_ns == 100 && record(0)->phases[0].wall_ns == 70);
    cr_assert(record(0)->items[0].start_ns == 30 && record(0)->items[0].wall_ns == 70);
    cr_assert(record(1)->number == 1 && record(1)->phases[0].wall_ns == 25);
    cr_assert(record(1)->items[0].start_ns == 0 && record(1)->items[0].wall_ns == 25);
    assert_costs(named(ENTRY_PHASE, "load"), 1, 95, 95);
}

Test(timing, each_frame_has_its_own_peak) {
    open_time_accounts((struct time_options){0});
    static const size_t passing[] = {90000, 500, 7000};
    for (uint64_t frame = 0; frame < 3; frame++) {
        allocate(0x10000 + 64 * frame, 10);
        allocate(0x100000, passing[frame]);
        free_block(accounts, 0x100000);
        stopwatch_end_frame(stopwatch, frame + 1);
        const struct timed_record *got = record(frame);
        cr_assert(got->allocs == 2 && got->alloc_bytes == passing[frame] + 10);
        cr_assert_eq(got->live_bytes, (int64_t)(10 * (frame + 1)));
        cr_assert_eq(got->peak_bytes, got->live_bytes + (int64_t)passing[frame]);
    }
}

Test(timing, a_later_threads_first_frame_lacks_the_peak_from_before_it) {
    open_time_accounts((struct time_options){0});
    allocate(0x100000, 900000);
    free_block(accounts, 0x100000);
    uint32_t cell = stacks_cell(&heap, &accounts[1], 0, (union context){0});
    heap_count_allocation(&heap, &accounts[1], cell, 0x10000, 700);
    free_block(&accounts[1], 0x10000);
    stopwatches[1].tid = heap.ledger.view.header->pid + 1;
    stopwatch_end_frame(&stopwatches[1], 100);
    cr_assert_eq(record(0)->peak_bytes, 700);
}

Test(timing, interleaved_requests_stay_apart_on_any_thread) {
    open_time_accounts((struct time_options){0});
    uint64_t first = stopwatch_begin_request(stopwatch, 0, 100, 100);
    allocate(4096, 30);
    cpu_clock = 8;
    uint64_t second = stopwatch_begin_request(stopwatch, 0, 110, 110);
    allocate(8192, 500);
    free_block(accounts, 4096);
    stopwatch_resume_request(&stopwatches[1], second, 120); /* it is running elsewhere */
    cpu_clock = 28;
    stopwatch_end_request(stopwatch, second, 150, true);
    cpu_clock = 1000;
    stopwatch_resume_request(&stopwatches[1], first, 400);
    cpu_clock = 1003;
    stopwatch_end_request(&stopwatches[1], first, 405, true);
    stopwatch_end_request(stopwatch, first, 500, true); /* it is over */

    cr_assert(record(0)->number == 1 && record(0)->wall_ns == 40 && record(0)->cpu_ns == 20);
    cr_assert(record(0)->alloc_bytes == 500 && record(0)->net_bytes == 470);
    cr_assert(record(1)->wall_ns == 15 && record(1)->elapsed_ns == 305 && record(1)->cpu_ns == 11);
    cr_assert_eq(record(1)->net_bytes, 30);
    cr_assert_eq(heap.ledger.view.timing->next_seq, 2);
}

Test(timing, nested_phases_leave_execution_cpu_once) {
    open_time_accounts((struct time_options){0});
    uint64_t id = stopwatch_begin_request(stopwatch, 0, 0, 0);
    uint64_t outer = enter(named(ENTRY_PHASE, "outer"), 100);
    cpu_clock = 10;
    uint64_t inner = enter(named(ENTRY_PHASE, "inner"), 200);
    cpu_clock = 30;
    cr_assert_eq(stopwatch_request_so_far(stopwatch, 250)->phases[0].wall_ns, 150);
    leave(inner, 300);
    leave(outer, 400);
    cpu_clock = 100;
    stopwatch_end_request(stopwatch, id, 1000, true);
    const struct timed_record *got = record(0);
    cr_assert(got->cpu_ns == 100 && got->phases_cpu_ns == 30);
    cr_assert(got->phases[0].wall_ns == 300 && got->phases[0].cpu_ns == 30);
    cr_assert(got->phases[1].wall_ns == 100 && got->phases[1].cpu_ns == 20);
}

Test(timing, a_phase_around_a_request_hides_none_of_the_requests_own) {
    open_time_accounts((struct time_options){0});
    enter(named(ENTRY_PHASE, "serve"), 0);
    uint64_t id = stopwatch_begin_request(stopwatch, 0, 100, 100);
    uint64_t parse = enter(named(ENTRY_PHASE, "parse"), 100);
    cpu_clock = 50;
    leave(parse, 200);
    uint64_t serve = enter(named(ENTRY_PHASE, "serve"), 200);
    pass(named(ENTRY_PHASE, "serve"), 210, 220);
    cpu_clock = 70;
    leave(serve, 230);
    stopwatch_end_request(stopwatch, id, 300, true);
    stopwatch_end_frame(stopwatch, 400);
    cr_assert(record(0)->phases_cpu_ns == 70 && record(0)->phase_count == 2);
    cr_assert(record(0)->phases[1].wall_ns == 30 && record(0)->phases[1].cpu_ns == 20);
    cr_assert(record(1)->phases[0].wall_ns == 100 && record(1)->phases[1].wall_ns == 400);
}

static unsigned listed(const struct timed_record *got, enum item_list list) {
    unsigned count = 0;
    for (unsigned i = 0; i < got->item_count; i++) count += got->items[i].list == list;
    return count;
}

Test(timing, each_list_has_its_own_room_and_inner_hostcalls_are_in_no_total) {
    open_time_accounts((struct time_options){0});
    uint64_t id = stopwatch_begin_request(stopwatch, 0, 0, 0);
    struct outcome load = {.module = named(ENTRY_LABEL, "plugin.so")};
    for (uint64_t now = 0; now < 1000; now += 10) {
        pass(span("step"), now, now);
        pass(call("write", CLASS_FILE), now, now + 1);
        uint64_t query = enter(call("query", CLASS_MYSQL), now + 1);
        pass(call("recv", CLASS_SOCKET), now + 2, now + 5);
        stopwatch_leave_scope(stopwatch, query, now + 6,
                              &(struct outcome){.source = SOURCE_WORKER});
        stopwatch_leave_scope(stopwatch, enter(call("dlopen", CLASS_MODULE), now + 6), now + 8,
                              &load);
    }
    stopwatch_end_request(stopwatch, id, 1000, true);
    const struct timed_record *got = record(0);
    for (enum item_list list = 0; list < LIST_COUNT; list++)
        cr_assert(got->offered[list] == 100 &&
                  listed(got, list) == (list == LIST_MODULES ? 32 : 64));
    cr_assert(got->classes[CLASS_MYSQL].wall_ns == 500 && got->classes[CLASS_SOCKET].count == 0);
    cr_assert_eq(got->connections[SOURCE_WORKER], 100);
    cr_assert_str_eq(view_entry(&heap.ledger.view, load.module)->name, "plugin.so");
    assert_costs(call("recv", CLASS_SOCKET), 100, 300, 300);
}

Test(timing, a_slot_keeps_nothing_of_the_hostcalls_of_an_earlier_record) {
    open_time_accounts((struct time_options){.ring_size = 1});
    for (uint64_t seq = 0; seq < 4; seq++) {
        uint64_t id = stopwatch_begin_request(stopwatch, 0, 100 * seq + 1, 100 * seq + 1);
        if (seq % 3 == 0)
            pass(call("query", seq ? CLASS_FILE : CLASS_MYSQL), 100 * seq + 10, 100 * seq + 30);
        stopwatch_end_request(stopwatch, id, 100 * seq + 50, true);
        cr_assert_eq(record(seq)->classes[CLASS_MYSQL].wall_ns, seq == 0 ? 20 : 0);
        cr_assert_eq(record(seq)->classes[CLASS_FILE].wall_ns, seq == 3 ? 20 : 0);
    }
}

Test(timing, what_follows_a_response_reaches_the_copy_among_the_worst) {
    open_time_accounts((struct time_options){.ring_size = 1});
    for (uint64_t i = 1; i <= 30; i++) {
        uint64_t id = stopwatch_begin_request(stopwatch, 0, 100 * i, 100 * i);
        stopwatch_answer_request(stopwatch, id, 100 * i + i * 7 % 31);
        allocate(0x10000 * i, 16 * (i * 7 % 31));
        aftermath_pause(stopwatch, PAUSE_WORK, 0);
    }
    struct kept_record copy;
    for (uint32_t i = RECORD_REQUEST * WORST_KEPT; i < RING_FIRST; i++) {
        cr_assert(slots_copy(&heap.ledger.view, i, &copy));
        cr_assert_eq(copy.record.alloc_bytes, 16 * copy.record.wall_ns);
    }
}

Test(timing, the_ring_keeps_the_latest_and_the_worst_twenty_besides) {
    open_time_accounts((struct time_options){.ring_size = 10});
    uint64_t now = 0;
    for (uint64_t i = 0; i < 101; i++) stopwatch_end_frame(stopwatch, now += i * 37 % 101);
    struct kept_record copy;
    cr_assert_eq(slots_find(&heap.ledger.view, 90, &copy), RING_GONE);
    cr_assert_eq(slots_find(&heap.ledger.view, 101, &copy), RING_COMING);
    cr_assert_eq(record(91)->number, 91);
    cr_assert_eq(heap.ledger.view.timing->dropped[RECORD_FRAME], 91);
    uint64_t sum = 0;
    for (uint32_t i = 0; i < RING_FIRST; i++)
        if (slots_copy(&heap.ledger.view, i, &copy)) sum += copy.record.wall_ns;
    cr_assert_eq(sum, (81 + 100) * 20 / 2);
}

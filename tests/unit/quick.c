/* The quick way through a scope against the general one: two threads do the same random things, one
 * by each way, and must end with the same cells and records. */
#include "tests/support/stopwatches.h"

enum { STEPS = 60000, NAMES = 8, REQUESTS = 3, RING = 4 };

static struct twin {
    uint64_t tokens[SCOPE_DEPTH_MAX];
    uint64_t requests[REQUESTS];
} twins[2];

struct step {
    enum { ENTER, LEAVE, ALLOCATE, FRAME, BEGIN, SUSPEND, RESUME, END, LOOK } action;
    scope_name name;
    unsigned depth, request;
    uint64_t now;
    int64_t moved;
};

static void take_step(unsigned index, struct step step) {
    struct stopwatch *own = &stopwatches[index];
    uint64_t *token = &twins[index].tokens[step.depth];
    uint64_t *request = &twins[index].requests[step.request];
    if (step.action == ENTER) *token = enter_by(own, index, step.name, step.now);
    if (step.action == LEAVE) leave_by(own, index, *token, step.now, step.moved);
    if (step.action == ALLOCATE) own->account->allocated += (amount){1, (int64_t)step.now % 1000};
    if (step.action == FRAME) stopwatch_end_frame(own, step.now);
    if (step.action == BEGIN && !*request)
        *request = stopwatch_begin_request(own, 0, step.now, step.now);
    if (step.action == SUSPEND) stopwatch_suspend_request(own, *request, step.now);
    if (step.action == RESUME) stopwatch_resume_request(own, *request, step.now);
    if (step.action == LOOK) stopwatch_request_so_far(own, step.now);
    if (step.action != END) return;
    stopwatch_end_request(own, *request, step.now, true);
    *request = 0;
}

/* Now and then the clock steps back, or a leave skips a scope. */
static struct step next_step(uint64_t *seed, const scope_name *names, uint64_t now) {
    unsigned open = (unsigned)(stopwatches->top - stopwatches->scopes);
    struct step step = {.name = names[random_below(seed, NAMES)],
                        .request = (unsigned)random_below(seed, REQUESTS),
                        .now = now + random_below(seed, UINT64_C(1) << random_below(seed, 14)),
                        .moved = (int64_t)(random_below(seed, 4) << random_below(seed, 36)) - 1};
    if (!random_below(seed, 100)) step.now -= random_below(seed, 5000);
    if (!random_below(seed, 40)) {
        step.action = FRAME + (unsigned)random_below(seed, LOOK - FRAME + 1);
    } else if (!random_below(seed, 10)) {
        step.action = ALLOCATE;
    } else if (random_below(seed, 3) >= open) {
        step.depth = open;
    } else {
        step.action = LEAVE;
        step.depth = random_below(seed, 50) ? open - 1 : 0;
    }
    return step;
}

static void assert_same_records(uint64_t seq) {
    static struct timed_record records[2];
    for (unsigned i = 0; i < 2; i++) {
        struct kept_record copy = {0};
        cr_assert_eq(slots_find(&heap.ledger.view, seq + i, &copy), RING_WHOLE);
        records[i] = copy.record;
        records[i].seq = records[i].number = 0;
        for (unsigned phase = 0; phase < records[i].phase_count; phase++)
            cr_assert_eq(records[i].phases[phase].wall_ns, records->phases[phase].wall_ns);
    }
    cr_assert_arr_eq(&records[0], &records[1], offsetof(struct timed_record, phases));
    cr_assert_arr_eq(records[0].items, records[1].items,
                     records->item_count * sizeof *records->items);
}

static void assert_same_cells(const struct time_cell *general) {
    const struct ledger_view *view = &heap.ledger.view;
    union time_key key = {.word = general->key};
    if (!key.word || key.thread != accounts[0].thread) return;
    key.thread = accounts[1].thread;
    const struct time_cell *quick = time_accounts_cell(&time_accounts, key);
    cr_assert_arr_eq(general, quick, offsetof(struct time_cell, key));
    for (unsigned i = 0; i < CELL_OCTAVES; i++)
        cr_assert_arr_eq(&view->octaves[general->octaves[i]], &view->octaves[quick->octaves[i]],
                         sizeof *view->octaves);
}

Test(quick, gives_the_same_cells_and_records_as_the_general_way) {
    open_time_accounts((struct time_options){.ring_size = RING});
    const struct ledger_view *view = &heap.ledger.view;
    const scope_name names[NAMES] = {
        span("ai"),
        span("physics"),
        named(ENTRY_ENDPOINT, "get"),
        named(ENTRY_PHASE, "draw"),
        call("read", CLASS_FILE),
        call("read", CLASS_FILE) | SCOPE_ON_SOCKET,
        call("import", CLASS_OTHER),
        call("query", CLASS_MYSQL),
    };
    uint64_t seed = 1;
    struct step step = {.now = 1000000};
    for (unsigned i = 0; i < STEPS; i++) {
        uint64_t seq = view->timing->next_seq;
        step = next_step(&seed, names, step.now);
        take_step(0, step);
        take_step(1, step);
        cr_assert_eq(heap_nodes[0], heap_nodes[1]);
        if (view->timing->next_seq != seq) assert_same_records(seq);
    }
    for (uint32_t i = 0; i < view_count(view, SECTION_TIME_CELLS); i++)
        assert_same_cells(&view->time_cells[i]);
    cr_assert_gt(view->timing->next_seq, 500);
    cr_assert(quick_enters > STEPS / 8 && quick_leaves > STEPS / 8, "%u, %u", quick_enters,
              quick_leaves);
}

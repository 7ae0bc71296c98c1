#include "tagger/heap/heap.h"

#include "tagger/base/os.h"
#include "tagger/heap/stacks.h"

/* A slow leak sets a peak with every block, so a tick waits for the next kilobyte. */
enum { TICK_SHIFT = 10 };

static void record_rules(struct heap *heap) {
    struct ledger *ledger = &heap->ledger;
    if (ledger_next(ledger, SECTION_RULES, heap->rules->count) < 0) return;
    for (unsigned i = 0; i < heap->rules->count; i++) {
        const struct rule *rule = &heap->rules->rows[i];
        struct rule_record *record = &ledger->view.rules[i];
        record->kind = rule->kind;
        record->matched = heap->matched[i];
        rule_describe(rule, record->text, sizeof record->text);
        if (rule->tag[0]) ledger_tag(ledger, rule->tag);
    }
    ledger_commit(ledger, SECTION_RULES, heap->rules->count);
}

bool heap_open(struct heap *heap, const struct rules *rules) {
    heap->rules = rules;
    heap->lock = (struct lock){0};
    heap->threads_in_use = 0;
    heap->published = 0;
    heap->peak = 0;
    record_rules(heap);
    return stacks_open(heap);
}

/* Each adds to the total, marks a peak if that is one, and gives both. A growing program comes here
 * for most of its frees, so one with a single thread is spared the locked instructions. */
static int64_t add_alone(struct heap *heap, int64_t change, int64_t *peak) {
    int64_t total = LOAD_RELAXED(heap->published) + change;
    STORE_RELAXED(heap->published, total);
    if (total > LOAD_RELAXED(heap->peak)) {
        STORE_RELAXED(heap->peak, total);
        BUMP(heap->ledger.view.header->peak_number, 1);
    }
    *peak = LOAD_RELAXED(heap->peak);
    return total;
}

static int64_t add_shared(struct heap *heap, int64_t change, int64_t *peak) {
    int64_t total = atomic_fetch_add(&heap->published, change) + change;
    *peak = LOAD_RELAXED(heap->peak);
    while (total > *peak) {
        if (!atomic_compare_exchange_weak(&heap->peak, peak, total)) continue;
        atomic_fetch_add(&heap->ledger.view.header->peak_number, 1);
        *peak = total;
    }
    return total;
}

static __attribute__((noinline)) void tell_of_move(struct heap *heap, int64_t total,
                                                   int64_t change) {
    if ((uint64_t)(total ^ (total - change)) >= BALANCE_BATCH && heap->moved) heap->moved(total);
    if (heap->tick) heap->tick();
}

void heap_publish(struct heap *heap, struct account *account) {
    int64_t net = account->net;
    int64_t change = net - account->published_net;
    int64_t peak;
    int64_t total =
        os_single_threaded() ? add_alone(heap, change, &peak) : add_shared(heap, change, &peak);
    /* Alone, a thread comes back for every new peak, which makes it exact. In company it comes back
     * once a batch, or the threads would fight over these words. */
    bool alone = total - change == account->total_seen;
    int64_t headroom = peak - total;
    if (!alone && headroom < BALANCE_BATCH) headroom = BALANCE_BATCH;

    if (net > account->high_water) account->high_water = net;
    account->ceiling = net + headroom < account->high_water ? net + headroom : account->high_water;
    account->batch_top = net + BALANCE_BATCH;
    account->batch_bottom = net - BALANCE_BATCH;
    account->published_net = net;
    account->total_seen = total;
    if ((total ^ (total - change)) >> TICK_SHIFT) tell_of_move(heap, total, change);
}

int64_t heap_high_water(struct account *account) {
    int64_t net = account->net;
    int64_t high = account->high_water > net ? account->high_water : net;
    account->high_water = net;
    if (account->ceiling > net) account->ceiling = net;
    return high == INT64_MAX ? net : high;
}

static void note_loss(struct heap *heap) {
    ledger_limit(&heap->ledger, LIMIT_UNCOUNTED, NULL,
                 "heaptag ran out of memory of its own, and missed some allocations or frees");
}

struct settling {
    struct heap *heap;
    struct account *account;
};

static void settle_missed_free(void *context, struct block block) {
    struct settling *settling = context;
    heap_count_weighted_free(settling->heap, settling->account, UINTPTR_MAX, block,
                             heap_weight(settling->heap, block));
    ledger_limit(&settling->heap->ledger, LIMIT_MISSED_FREE, NULL,
                 "some blocks were freed unseen, and counted as live until their address was "
                 "reused");
}

bool heap_enter_block(struct heap *heap, struct account *account, uintptr_t address,
                      struct block block) {
    struct settling settling = {heap, account};
    if (blockmap_put(&heap->blocks, address, block, settle_missed_free, &settling)) return true;
    note_loss(heap);
    return false;
}

static __attribute__((noinline)) uint32_t add_remote(struct heap *heap, uint32_t cell,
                                                     uint16_t freer) {
    struct cell_links *links = heap_cell_links(heap, cell);
    lock_take(&heap->lock);
    uint32_t id = LOAD_RELAXED(links->remote);
    if (!id && (id = ledger_claim(&heap->ledger, SECTION_REMOTES))) {
        links->first_freer = freer;
        STORE_RELEASE(heap->ledger.view.remotes[id].cell, cell);
        STORE_RELEASE(links->remote, id);
    }
    lock_release(&heap->lock);
    return id;
}

void heap_count_foreign_free(struct heap *heap, struct account *account, struct block block) {
    amount change = amount_of(block, heap_weight(heap, block));
    if (block.cell <= heap->inherited_cells) {
        if (view_count(&heap->ledger.view, SECTION_INHERITED)) {
            uint16_t tag = ((const uint16_t *)heap->inherited_tags.start)[block.cell];
            amount_add_shared(&heap->ledger.view.inherited[tag].freed, change);
        }
        return;
    }
    uint32_t cell = block.cell - heap->inherited_cells;
    struct cell_links *links = heap_cell_links(heap, cell);
    uint32_t id = LOAD_ACQUIRE(links->remote) ?: add_remote(heap, cell, account->thread);
    if (!id) {
        note_loss(heap);
        return;
    }
    struct remote_record *remote = &heap->ledger.view.remotes[id];
    uint32_t peak_number = LOAD_RELAXED(heap->ledger.view.header->peak_number);
    if (LOAD_RELAXED(remote->peak_number) != peak_number) {
        STORE_RELAXED(remote->at_peak_bytes, view_remote_freed(remote)[BYTES]);
        STORE_RELEASE(remote->peak_number, peak_number);
    }
    if (links->first_freer == account->thread)
        amount_add(&remote->by_first, change);
    else
        amount_add_shared(&remote->by_others, change);
    account->net -= change[BYTES];
}

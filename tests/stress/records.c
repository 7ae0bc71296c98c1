/* Threads hand open requests to each other, and end them and their frames into a small ring, while
 * another thread reads it. TSan watches the pool and the writers. The reader copies a slot while it
 * may change and then checks its stamp, so arithmetic shows instead that each copy is whole. */
#include "tagger/time/scope.h"
#include "tests/support/accounts.h"

#include <pthread.h>
#include <stdio.h>

enum { THREADS = 4, STEPS = 5000, MAILBOXES = 8, RING_SLOTS = 16, PHASE_PER_NS = 3 };

void AnnotateIgnoreReadsBegin(const char *file, int line);
void AnnotateIgnoreReadsEnd(const char *file, int line);

static struct entries entries = ENTRIES_EMPTY;
static struct time_accounts time_accounts;
static struct stopwatch stopwatches[THREADS];
static uint16_t phase;
static _Atomic uint64_t mailboxes[MAILBOXES];
static _Atomic uint64_t begun, frames;
static _Atomic bool done;

static uint64_t no_cpu(struct stopwatch *own __attribute__((unused)),
                       bool exact __attribute__((unused))) {
    return 0;
}

/* Each stretch that a request runs adds three times its length to a phase. */
static void run_for(struct stopwatch *own, uint64_t id, uint64_t *now, uint64_t length) {
    stopwatch_add_phase(own, id, phase, PHASE_PER_NS * length, 0);
    *now += length;
}

/* Some requests list so many that they need an annex. */
static void list_spans(struct stopwatch *own, uint64_t count) {
    struct timed_record *record = &own->request->recording.record;
    for (; record->item_count < count; record->item_count++)
        record->items[record->item_count] = (struct record_item){.label = record->number};
}

static void step(struct stopwatch *own, uint64_t *now, uint64_t *seed) {
    uint64_t id = stopwatch_begin_request(own, 0, *now, *now);
    begun++;
    run_for(own, id, now, random_below(seed, 1000) + 1);
    stopwatch_suspend_request(own, id, *now);

    /* The mailbox orders nothing, so that only the request's own claim does. */
    _Atomic uint64_t *mailbox = &mailboxes[random_below(seed, MAILBOXES)];
    id = atomic_exchange_explicit(mailbox, id, memory_order_relaxed);
    if (!id) return;
    stopwatch_resume_request(own, id, *now);
    assert(stopwatch_running_request(own) == id);
    run_for(own, id, now, random_below(seed, 1000) + 1);
    list_spans(own, random_below(seed, 40));
    stopwatch_end_request(own, id, *now, true);
    stopwatch_resume_request(own, id, *now);
    assert(!stopwatch_running_request(own));
}

static void *work(void *argument) {
    struct stopwatch *own = argument;
    struct account account = account_named("worker");
    uint64_t seed = (uint64_t)(own - stopwatches);
    uint64_t now = 1;
    uint16_t heap_node;
    stopwatch_begin(own, &time_accounts, &account, &heap_node, now);
    for (int i = 0; i < STEPS; i++) {
        step(own, &now, &seed);
        if (i % 10) continue;
        stopwatch_end_frame(own, now);
        frames++;
    }
    return NULL;
}

static unsigned check_whole_records(void) {
    static struct kept_record copy;
    const struct timed_record *record = &copy.record;
    unsigned whole = 0;
    for (uint32_t slot = 0; slot < RING_FIRST + RING_SLOTS; slot++) {
        AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
        bool got = slots_copy(&heap.ledger.view, slot, &copy);
        AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
        if (got && record->kind == RECORD_REQUEST)
            assert(record->phase_count == 1 &&
                   record->phases[0].wall_ns == PHASE_PER_NS * record->wall_ns);
        for (unsigned i = 0; got && i < record->item_count; i++)
            assert(record->items[i].label == record->number);
        whole += got;
    }
    return whole;
}

static void *watch(void *unused) {
    while (!done) check_whole_records();
    return unused;
}

int main(void) {
    open_accounts("");
    assert(time_accounts_open(
        &time_accounts, &heap, &entries,
        &(struct time_options){.ring_size = RING_SLOTS, .meters = {.cpu_ns = no_cpu}}));
    phase = entries_intern(&entries, ENTRY_PHASE, "work", CLASS_NONE, 0);
    pthread_t threads[THREADS];
    pthread_t watcher;
    pthread_create(&watcher, NULL, watch, NULL);
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, &stopwatches[i]);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    done = true;
    pthread_join(watcher, NULL);

    assert(check_whole_records() == RING_FIRST + RING_SLOTS);
    assert(heap.ledger.view.timing->next_seq == begun - MAILBOXES + frames);
    /* A thread has at most one request running and one spare, so the rest were used again. */
    assert(time_accounts.request_count <= MAILBOXES + 2 * THREADS);
    puts("ok");
}

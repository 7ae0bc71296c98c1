/* Threads come and go, make stacks, and free each other's blocks, while another writes snapshots.
 * TSan watches, and the totals must come out as arithmetic says. */
#include "tagger/trace/writer.h"
#include "tests/support/accounts.h"

#include <pthread.h>
#include <stdio.h>

enum { THREADS = 4, LIVES = 100, STEPS = 300, SLOTS = 512, SIZE = 300 };

/* The allocator: a slot is free, being worked on, or holds a block. */
enum { EMPTY, BUSY, FULL };
static _Atomic int slots[SLOTS];
static _Atomic int64_t allocs, frees;
static _Atomic bool done;

static void step(struct account *account, uint64_t *seed) {
    uint64_t slot = random_below(seed, SLOTS);
    uintptr_t address = (slot + 1) << 16;
    int was = atomic_exchange(&slots[slot], BUSY);
    if (was == FULL) {
        free_block(account, address);
        frees++;
    } else if (was == EMPTY) {
        uint32_t node = 0;
        for (int depth = 0; depth < 4; depth++)
            node = stacks_node(&heap, node, (uint32_t)random_below(seed, 6) + 1);
        char name[] = {(char)('a' + random_below(seed, 26)), '\0'};
        union context context = {.pushed_tag = ledger_tag(&heap.ledger, name)};
        heap_count_allocation(&heap, account, stacks_cell(&heap, account, node, context), address,
                              SIZE);
        allocs++;
    }
    if (was != BUSY) slots[slot] = was == FULL ? EMPTY : FULL;
}

static void *work(void *index) {
    uint64_t seed = (uintptr_t)index;
    for (int life = 0; life < LIVES; life++) {
        struct account account = account_named("worker");
        for (int i = 0; i < STEPS; i++) step(&account, &seed);
        threads_finish(&heap, &account);
        threads_release(&heap, &account);
    }
    return NULL;
}

static bool discard(void *unused __attribute__((unused)), const char *lines, size_t length) {
    return lines[length - 1] == '\n';
}

static void *watch(void *unused) {
    struct writer writer;
    writer_open(&writer, &heap.ledger.view, (struct line_sink){discard, NULL});
    while (!done) {
        assert(writer_snapshot(&writer, &(struct occasion){.reason = "signal"}) > 0);
        assert(writer.census.total.live[BYTES] == writer.census.total.live[BLOCKS] * SIZE);
    }
    writer_close(&writer);
    return unused;
}

int main(void) {
    open_accounts("tag pool thread worker");
    for (uint64_t address = 1; address <= 6; address++) call_in("program", address, false);
    pthread_t threads[THREADS];
    pthread_t watcher;
    pthread_create(&watcher, NULL, watch, NULL);
    for (uintptr_t i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    done = true;
    pthread_join(watcher, NULL);

    const struct figures *total = &take_census()->total;
    assert(total->allocated[BLOCKS] == allocs);
    assert(total->live[BYTES] == (allocs - frees) * SIZE);
    puts("ok");
}

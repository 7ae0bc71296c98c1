/* Threads put single blocks in empty pages of the block map while it is swept. TSan watches, and
 * every block must be found again. */
#include "tagger/heap/sweep.h"
#include "tests/support/accounts.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>

enum { THREADS = 2, PAGES = 16, SPAN = 32 << 10, SWEEPS = 100 };

static _Atomic unsigned passages[THREADS]; /* odd during a put */
static _Atomic bool done;

static bool await_puts(void) {
    for (int i = 0; i < THREADS; i++)
        for (unsigned seen = passages[i]; seen % 2 && passages[i] == seen;) sched_yield();
    return true;
}

static void *work(void *argument) {
    uintptr_t index = (uintptr_t)argument;
    for (uintptr_t step = 0; !done; step++) {
        /* The second thread's blocks are of the fine plane. */
        uintptr_t address = (1 << LEAF_SHIFT) + step % PAGES * SPAN + 8 * index;
        struct block block = {1, 8};
        passages[index]++;
        assert(blockmap_put_quickly(&heap.blocks, address, block) ||
               blockmap_put(&heap.blocks, address, block, NULL, NULL));
        passages[index]++;
        bool ordinary;
        assert(blockmap_take(&heap.blocks, address, &ordinary).size == block.size);
    }
    return NULL;
}

int main(void) {
    blockmap_open(&heap.blocks, 0);
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, (void *)i);
    for (int fruitful = 0; fruitful < SWEEPS;)
        fruitful += sweep_map(&heap.blocks, await_puts).given_bytes > 0;
    done = true;
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    puts("ok");
}

/* One thread allocates and another frees: handoff PAIRS */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* Blocks change hands a tray at a time, so that the queue itself costs little. */
enum { TRAY = 1024, TRAYS = 4, DEPTH = 16 };

static struct {
    _Alignas(64) atomic_bool full;
    void *blocks[TRAY];
} trays[TRAYS];
static long tray_count;

__attribute__((noinline)) static void produce(int depth) {
    if (depth > 0) {
        produce(depth - 1);
        __asm__ volatile(""); /* no tail call */
        return;
    }
    unsigned state = 1;
    for (long i = 0; i < tray_count; i++) {
        while (trays[i % TRAYS].full) sched_yield();
        for (int j = 0; j < TRAY; j++) {
            state = state * 1664525 + 1013904223;
            trays[i % TRAYS].blocks[j] = malloc(16 + (state >> 24));
        }
        trays[i % TRAYS].full = true;
    }
}

static void *consume(void *unused) {
    for (long i = 0; i < tray_count; i++) {
        while (!trays[i % TRAYS].full) sched_yield();
        for (int j = 0; j < TRAY; j++) free(trays[i % TRAYS].blocks[j]);
        trays[i % TRAYS].full = false;
    }
    return unused;
}

int main(int argc, char **argv) {
    if (argc != 2) return fputs("usage: handoff PAIRS\n", stderr), 2;
    tray_count = strtol(argv[1], NULL, 10) / TRAY;
    pthread_t consumer;
    if (pthread_create(&consumer, NULL, consume, NULL) != 0) return 1;
    produce(DEPTH);
    return pthread_join(consumer, NULL);
}

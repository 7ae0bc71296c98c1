// The worst case: nothing but malloc and free, 16 frames deep, from four call sites.
// cc -O2 -pthread churn.c -o churn && ./churn THREADS PAIRS_PER_THREAD
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { KEPT = 4096, DEPTH = 16, MAX_THREADS = 64 };
static long pairs;

#define SITE(name)                                          \
    __attribute__((noipa)) static void *name(size_t size) { \
        char *block = malloc(size);                         \
        block[0] = 1;                                       \
        return block;                                       \
    }
SITE(site_a)
SITE(site_b)
SITE(site_c)
SITE(site_d)

__attribute__((noipa)) static void churn(int depth) {
    if (depth > 0) {
        churn(depth - 1);
        __asm__ volatile(""); // keeps the frame: no tail call
        return;
    }
    void *(*const sites[])(size_t) = {site_a, site_b, site_c, site_d};
    void *kept[KEPT] = {0};
    unsigned state = 1;
    for (long i = 0; i < pairs; i++) {
        state = state * 1664525 + 1013904223;
        void **slot = &kept[(state >> 8) % KEPT];
        free(*slot);
        *slot = sites[i % 4](16 + (state >> 24));
    }
    for (int i = 0; i < KEPT; i++) free(kept[i]);
}

static void *work(void *unused) {
    churn(DEPTH);
    return unused;
}

int main(int argc, char **argv) {
    int threads = argc == 3 ? atoi(argv[1]) : 0;
    if (threads < 1 || threads > MAX_THREADS)
        return fputs("usage: churn THREADS PAIRS\n", stderr), 2;
    pairs = atol(argv[2]);
    pthread_t ids[MAX_THREADS];
    for (int i = 0; i < threads; i++) pthread_create(&ids[i], NULL, work, NULL);
    for (int i = 0; i < threads; i++) pthread_join(ids[i], NULL);
    puts("done");
}

/* Jobs that are large in one way each: scale blocks|threads|stacks|bytes|snapshots|pauses SIZE */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "preload/heaptag.h"
#include "tools/workloads/stopwatch.h"

static void *volatile latest;

__attribute__((noinline)) static void keep(size_t size) {
    latest = malloc(size);
    if (!latest) exit(1);
}

static void live_blocks(size_t count) {
    while (count--) keep(24);
}

static void *keep_one(void *unused) {
    keep(24);
    return unused;
}

static void short_lived_threads(size_t count) {
    while (count--) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, keep_one, NULL) != 0) exit(1);
        pthread_join(thread, NULL);
    }
}

/* Halves the count through two call sites, so that each block has a stack of its own. */
__attribute__((noinline)) static void distinct_stacks(size_t count) {
    if (count == 1) {
        keep(24);
    } else if (count > 1) {
        distinct_stacks(count / 2);
        distinct_stacks(count - count / 2);
    }
    __asm__ volatile(""); /* no tail call */
}

static void snapshots(size_t count) {
    while (count--) {
        distinct_stacks(1000);
        heaptag_snapshot("round");
    }
}

/* Prints the microseconds that a signal takes when every stack is new, and when every one has
 * changed. */
static void signal_pauses(size_t count) {
    for (volatile int round = 0; round < 2; round++) {
        distinct_stacks(count);
        long start = microseconds();
        raise(SIGUSR1);
        printf("%ld\n", microseconds() - start);
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(size_t size);
    } jobs[] = {{"blocks", live_blocks},     {"threads", short_lived_threads},
                {"stacks", distinct_stacks}, {"bytes", keep},
                {"snapshots", snapshots},    {"pauses", signal_pauses}};
    for (size_t i = 0; argc == 3 && i < sizeof jobs / sizeof *jobs; i++) {
        if (strcmp(argv[1], jobs[i].name) != 0) continue;
        jobs[i].run(strtoull(argv[2], NULL, 10));
        return 0;
    }
    fputs("usage: scale blocks|threads|stacks|bytes|snapshots|pauses SIZE\n", stderr);
    return 2;
}

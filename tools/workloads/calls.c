/* calls COUNT [alternate|indexing]: calls a small function that many times, or two by turns, or one
 * that indexes an array on its stack; and prints the nanoseconds that each call took. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

__attribute__((noinline, noipa)) unsigned long mix(unsigned long state) {
    return state * 6364136223846793005UL + 1442695040888963407UL;
}

__attribute__((noinline, noipa)) unsigned long stir(unsigned long state) {
    return state * 2862933555777941757UL + 3037000493UL;
}

__attribute__((noinline, noipa)) unsigned long pick(unsigned long state) {
    volatile unsigned long rows[2] = {1, 3};
    return state + rows[state & 1];
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    if (count <= 0) return 2;
    unsigned long state = 1;
    double start = seconds();
    if (argc > 2 && strcmp(argv[2], "indexing") == 0)
        for (long i = 0; i < count; i++) state = pick(state);
    else if (argc > 2)
        for (long i = 0; i < count; i += 2) state = stir(mix(state));
    else
        for (long i = 0; i < count; i++) state = mix(state);
    printf("%.2f\n", (seconds() - start) * 1e9 / (double)count);
    return 0;
}

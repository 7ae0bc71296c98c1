/* Allocates and reads the clock until SIGTERM, and then prints the longest gap in milliseconds. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static volatile sig_atomic_t stopping;
void *volatile kept;

static void stop(int signal) {
    stopping = signal;
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(void) {
    signal(SIGTERM, stop);
    double longest = 0;
    for (double before = milliseconds(); !stopping;) {
        free(kept);
        kept = malloc(100);
        double now = milliseconds();
        if (now - before > longest) longest = now - before;
        before = now;
    }
    return printf("%.1f\n", longest) < 0;
}

/* The cost of one call of heaptag.h, or of one hostcall, for `make bench`: prints the nanoseconds
 * that a turn of the loop takes, at the best of many short runs.
 *
 *     scopes empty|scope|hostcall|request
 */
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "preload/heaptag.h"

enum { RUNS = 200, TURNS = 5000 };

#define DEFINE_LOOP(name, turn)                  \
    static void name(void) {                     \
        for (int i = 0; i < TURNS; i++) {        \
            turn;                                \
            __asm__ volatile("" : : : "memory"); \
        }                                        \
    }

DEFINE_LOOP(empty, (void)0)
DEFINE_LOOP(scope, heaptag_leave(heaptag_enter(HEAPTAG_SPAN, "physics")))
DEFINE_LOOP(hostcall, lseek(STDIN_FILENO, 0, SEEK_CUR))
DEFINE_LOOP(request, heaptag_request_end(heaptag_request_begin("get")))

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*loop)(void);
    } jobs[] = {{"empty", empty}, {"scope", scope}, {"hostcall", hostcall}, {"request", request}};
    for (size_t job = 0; argc == 2 && job < sizeof jobs / sizeof *jobs; job++) {
        if (strcmp(argv[1], jobs[job].name) != 0) continue;
        double best = 1e18;
        for (int run = 0; run < RUNS; run++) {
            double start = nanoseconds();
            jobs[job].loop();
            double taken = nanoseconds() - start;
            if (taken < best) best = taken;
        }
        printf("%.2f\n", best / TURNS);
        return 0;
    }
    fputs("usage: scopes empty|scope|hostcall|request\n", stderr);
    return 2;
}

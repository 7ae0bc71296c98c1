/* The cost of one call of heaptag.h, or of one hostcall, for `make bench`: prints the nanoseconds
 * that a turn of the loop takes, at the best of many short runs.
 *
 *     scopes empty|scope|hostcall|request [listed]
 *
 * With `listed`, each run is a frame and a request, and short enough for both to list every turn.
 */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "preload/heaptag.h"

enum { TURNS_IN_ALL = 1000000, LONG_RUN = 5000, LISTED_RUN = 64 };

#define DEFINE_LOOP(name, turn)                  \
    static void name(int turns) {                \
        for (int i = 0; i < turns; i++) {        \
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
        void (*loop)(int);
    } jobs[] = {{"empty", empty}, {"scope", scope}, {"hostcall", hostcall}, {"request", request}};
    bool listed = argc == 3 && strcmp(argv[2], "listed") == 0;
    int turns = listed ? LISTED_RUN : LONG_RUN;
    for (size_t job = 0; argc == 2 + listed && job < sizeof jobs / sizeof *jobs; job++) {
        if (strcmp(argv[1], jobs[job].name) != 0) continue;
        double best = 1e18;
        for (int run = 0; run < TURNS_IN_ALL / turns; run++) {
            if (listed) heaptag_frame();
            heaptag_request around = listed ? heaptag_request_begin("around") : 0;
            double start = nanoseconds();
            jobs[job].loop(turns);
            double taken = nanoseconds() - start;
            heaptag_request_end(around);
            if (taken < best) best = taken;
        }
        printf("%.2f\n", best / turns);
        return 0;
    }
    fputs("usage: scopes empty|scope|hostcall|request [listed]\n", stderr);
    return 2;
}

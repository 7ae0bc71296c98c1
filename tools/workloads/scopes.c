/* The cost of one call of heaptag.h, or of one hostcall, for `make bench`: prints the nanoseconds
 * that a turn of the loop takes, at the best of many short runs. A system call's own cost drifts by
 * more than a wrapper's, so runs of libc's bare function are interleaved, and their best
 * subtracted.
 *
 *     scopes empty|scope|hostcall|request|lock [listed]
 *
 * With `listed`, each run is a frame and a request, and short enough for both to list every turn.
 */
#include <dlfcn.h>
#include <pthread.h>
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

static __typeof__(&lseek) libc_lseek;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

DEFINE_LOOP(bare_hostcall, libc_lseek(STDIN_FILENO, 0, SEEK_CUR))
DEFINE_LOOP(empty, (void)0)
DEFINE_LOOP(scope, heaptag_leave(heaptag_enter(HEAPTAG_SPAN, "physics")))
DEFINE_LOOP(hostcall, lseek(STDIN_FILENO, 0, SEEK_CUR))
DEFINE_LOOP(lock, pthread_mutex_lock(&mutex); pthread_mutex_unlock(&mutex))
DEFINE_LOOP(request, heaptag_request_end(heaptag_request_begin("get")))

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void keep_best(double *best, void (*loop)(int), int turns) {
    double start = nanoseconds();
    loop(turns);
    double taken = nanoseconds() - start;
    if (taken < *best) *best = taken;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*loop)(int);
    } jobs[] = {{"empty", empty},
                {"scope", scope},
                {"hostcall", hostcall},
                {"request", request},
                {"lock", lock}};
    libc_lseek = (__typeof__(&lseek))dlsym(dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD), "lseek");
    bool listed = argc == 3 && strcmp(argv[2], "listed") == 0;
    int turns = listed ? LISTED_RUN : LONG_RUN;
    for (size_t job = 0; argc == 2 + listed && job < sizeof jobs / sizeof *jobs; job++) {
        if (strcmp(argv[1], jobs[job].name) != 0) continue;
        double best = 1e18;
        double bare = jobs[job].loop == hostcall ? 1e18 : 0;
        for (int run = 0; run < TURNS_IN_ALL / turns; run++) {
            if (listed) heaptag_frame();
            heaptag_request around = listed ? heaptag_request_begin("around") : 0;
            keep_best(&best, jobs[job].loop, turns);
            if (jobs[job].loop == hostcall) keep_best(&bare, bare_hostcall, turns);
            heaptag_request_end(around);
        }
        printf("%.2f\n", (best - bare) / turns);
        return 0;
    }
    fputs("usage: scopes empty|scope|hostcall|request|lock [listed]\n", stderr);
    return 2;
}

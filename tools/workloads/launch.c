/* Runs a program many times, and prints the median microseconds: launch TIMES [NAME=VALUE]... PATH
 */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "tools/workloads/stopwatch.h"

static int ascending(const void *left, const void *right) {
    return (*(const long *)left > *(const long *)right) -
           (*(const long *)left < *(const long *)right);
}

int main(int argc, char **argv) {
    enum { TIMES_MAX = 10000 };
    static long taken[TIMES_MAX];
    size_t times = argc > 2 ? strtoul(argv[1], NULL, 10) : 0;
    if (!times || times > TIMES_MAX)
        return fputs("usage: launch TIMES [NAME=VALUE]... PATH\n", stderr), 2;
    char *arguments[] = {argv[argc - 1], NULL};
    argv[argc - 1] = NULL;
    for (size_t i = 0; i < times; i++) {
        long start = microseconds();
        pid_t child;
        int status;
        if (posix_spawn(&child, arguments[0], NULL, NULL, arguments, argv + 2) != 0 ||
            waitpid(child, &status, 0) != child || status != 0)
            return 1;
        taken[i] = microseconds() - start;
    }
    qsort(taken, times, sizeof *taken, ascending);
    printf("%ld\n", taken[times / 2]);
}

#include "report/base/progress.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_AFTER_MS = 300, THEN_EVERY_MS = 100 };

static int64_t due_ms;
static bool showing, silent;

double monotonic_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void progress_show(const char *stage, size_t done, size_t total) {
    int64_t now_ms = (int64_t)(1000 * monotonic_seconds());
    if (!due_ms) due_ms = now_ms + FIRST_AFTER_MS;
    if (now_ms < due_ms) return;
    due_ms = now_ms + THEN_EVERY_MS;
    if (silent || !isatty(STDERR_FILENO)) return;
    fprintf(stderr, "\rheaptag: %s %zu%%\033[K", stage, total ? 100 * done / total : 0);
    showing = true;
}

void progress_clear(void) {
    if (showing) fputs("\r\033[K", stderr);
    showing = false;
    due_ms = 0;
}

void progress_silence(void) {
    silent = true;
}

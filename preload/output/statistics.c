#include "preload/output/statistics.h"

#include "preload/loader/dynamic.h"
#include "preload/loader/next.h"
#include "tagger/base/os.h"

#include <fcntl.h>
#include <sys/stat.h>

typedef int mallctl_function(const char *name, void *old, size_t *old_size, void *new,
                             size_t new_size);

static size_t jemalloc_figure(mallctl_function *control, const char *name) {
    size_t figure = 0;
    size_t size = sizeof figure;
    return control(name, &figure, &size, NULL, 0) == 0 ? figure : 0;
}

/* glibc's struct mallinfo2, which older headers lack. */
struct glibc_figures {
    size_t arena, ordblks, smblks, hblks, hblkhd, usmblks, fsmblks, uordblks, fordblks, keepcost;
};

/* The folder has a link for each thread, and two more. Looking at it takes no descriptor. */
static bool is_only_thread(void) {
    struct stat threads = {0};
    return os_single_threaded() ||
           (OS_CALL(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &threads, 0) == 0 &&
            threads.st_nlink == 3);
}

void statistics_read(struct occasion *occasion) {
    if (next.has_company || !is_only_thread()) return;
    if (next.is_glibc) {
        struct glibc_figures (*ask)(void) = dynamic_address(next.module, "mallinfo2");
        struct glibc_figures figures = ask ? ask() : (struct glibc_figures){0};
        occasion->allocator_allocated_bytes = figures.uordblks + figures.hblkhd;
        occasion->allocator_held_bytes = figures.arena + figures.hblkhd;
        return;
    }
    mallctl_function *control = dynamic_address(next.module, "mallctl");
    uint64_t epoch = 1; /* the figures stay frozen until this is written */
    if (!control || control("epoch", NULL, NULL, &epoch, sizeof epoch) != 0) return;
    occasion->allocator_allocated_bytes = jemalloc_figure(control, "stats.allocated");
    occasion->allocator_held_bytes = jemalloc_figure(control, "stats.resident");
}

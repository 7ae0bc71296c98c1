#include "preload/alloc/statistics.h"

#include "preload/alloc/next.h"
#include "preload/core/gate.h"
#include "preload/loader/dynamic.h"

#include <malloc.h>

typedef int mallctl_function(const char *name, void *old, size_t *old_size, void *new,
                             size_t new_size);

static size_t jemalloc_figure(mallctl_function *control, const char *name) {
    size_t figure = 0;
    size_t size = sizeof figure;
    return control(name, &figure, &size, NULL, 0) == 0 ? figure : 0;
}

void statistics_read(struct occasion *occasion) {
    if (next.is_glibc) {
        struct mallinfo2 figures = NEXT(mallinfo2)();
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

/* glibc writes to stderr with an arena locked, so a signal that breaks off the write has
 * interrupted the allocator. */
EXPORT void malloc_stats(void) {
    uintptr_t gate = gate_shut();
    NEXT(malloc_stats)();
    gate_restore(gate);
}

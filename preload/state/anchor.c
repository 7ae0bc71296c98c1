#include "preload/state/anchor.h"

#include "tagger/base/atomic.h"

struct scan_anchor anchor;

void anchor_keep(const void *start, size_t size) {
    uint32_t index = atomic_fetch_add(&anchor.kept_count, 1);
    if (index < ANCHOR_KEPT_MAX)
        anchor.kept[index] = (struct extent_record){(uintptr_t)start, (uintptr_t)start + size};
}

/* Which loaded module holds an address. From glibc 2.35 the loader answers that without a lock. For
 * older ones heaptag keeps a list of its own, because dl_iterate_phdr would wait for the loader.
 * No lock and no malloc; safe in a signal handler, and while this library is being relocated. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct extent {
    struct link_map *module;
    uintptr_t start, end;
    const void *frame_index; /* its .eh_frame_hdr, or NULL */
};

/* While this library is being relocated, before any look-up. */
void extents_open(void);

bool extents_find(const void *address, struct extent *extent);

/* Brings heaptag's own list up to date. The caller holds the loader's lock, or is the only thread,
 * and promises to call again after every load and unload. Without that promise, an older glibc's
 * later modules are found only while the process has one thread. */
void extents_follow_loader(void);

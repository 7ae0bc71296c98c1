/* Giving the block map's empty pages back to the system, while other threads go on counting.
 *
 * The one danger is an entry that is written between the look at its page and the page's release.
 * So a sweep first closes the leaves' shortcuts and raises `sweeping`, which makes every later put
 * take the map's lock. It then waits for the puts that had already begun, and looks and releases
 * under that lock. Frees need no care: they write only zeros, to a page that is not empty.
 *
 * One sweep at a time. No malloc, and little stack. */
#pragma once

#include "tagger/heap/blockmap.h"

struct sweep {
    size_t given_bytes;
    size_t kept_bytes; /* still resident */
    bool unfinished;   /* `await_puts` gave up */
};

/* `await_puts` gives true once every other thread has finished any put that it had begun, and will
 * see in its next one all that this thread has written. */
struct sweep sweep_map(struct blockmap *map, bool (*await_puts)(void));

/* In a forked child: ends a sweep that another thread of the parent was making. */
void sweep_abandon(struct blockmap *map);

#include "preload/loader/own.h"

#include "preload/core/profiler.h"
#include "preload/loader/dynamic.h"

#include <dlfcn.h>
#include <unistd.h>

enum { ALIGNMENT = 16 };

_Alignas(ALIGNMENT) char own_arena[OWN_ARENA_BYTES];
static _Atomic size_t used;

bool own_may_load(const void *caller) {
    /* Not before libc's constructor, and not from the middle of another load. */
    const struct link_map *module = dynamic_module_at(caller);
    return environ && module && module != dynamic_own_module() && !dynamic_is_loader(module) &&
           _r_debug.r_state == RT_CONSISTENT;
}

struct link_map *own_load(const char *name) {
    struct link_map *module = NULL;
    self.loading = true;
    void *handle = NEXT(dlopen)(name, RTLD_NOW | RTLD_LOCAL);
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &module) != 0) {
        /* The first call takes the message, and the second frees it. */
        while (dlerror()) continue;
    }
    self.loading = false;
    return module;
}

void *own_allocate(size_t size) {
    if (!self.loading || size > OWN_ARENA_BYTES) return NULL;
    size_t whole = ALIGNMENT + (size + ALIGNMENT) / ALIGNMENT * ALIGNMENT;
    size_t start = atomic_fetch_add(&used, whole);
    if (start + whole > OWN_ARENA_BYTES) return NULL;
    size_t *block = (size_t *)(own_arena + start + ALIGNMENT);
    block[-1] = size;
    return block;
}

bool own_arena_used(void) {
    return used != 0;
}

size_t own_size(const void *block) {
    return ((const size_t *)block)[-1];
}

/* The functions that a process's rules named, as of one snapshot. Strings are names. */
#pragma once

#include "report/base/map.h"
#include "report/model/snapshot.h"

struct hook {
    const char *name, *module;
    bool fired, refused;
};

struct hooks {
    struct hook *rows;
    size_t count, capacity;
};

/* The same for one function in any process. */
static inline uint64_t hook_key(const struct hook *hook) {
    return key_join(key_join(0, (uintptr_t)hook->name), (uintptr_t)hook->module);
}

/* Free its rows. */
struct hooks hooks_at(const struct snapshot *snapshot);

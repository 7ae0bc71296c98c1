/* The functions that a process's rules named, as of one snapshot. Strings are names. */
#pragma once

#include "report/model/snapshot.h"

struct hook {
    const char *name, *module;
    bool fired, refused;
};

struct hooks {
    struct hook *rows;
    size_t count, capacity;
};

/* Free its rows. */
struct hooks hooks_at(const struct snapshot *snapshot);

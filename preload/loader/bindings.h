/* The symbols of other modules that heaptag has wrappers for, and pointing them at those wrappers,
 * so that even a look-up that never reaches this library finds them. No malloc. Call on the cold
 * stack. */
#pragma once

#include "tagger/cpu/compiler.h"

#include <link.h>
#include <stdbool.h>

struct binding {
    const char *name;
    const struct link_map *module;
    Elf64_Sym *symbol;
    uintptr_t real, wrapper;
};

enum { BINDINGS_MAX = 1024 };

/* By `real`. They don't change while any symbol leads to a wrapper. */
extern INTERNAL struct bindings {
    struct binding rows[BINDINGS_MAX];
    size_t count;
} bindings;

/* Lists the next definition of each wrapper's name; with `wanted`, only of those that it picks.
 * From then on dynamic.h gives their real functions, wherever their symbols lead. */
void bindings_find(bool (*wanted)(const char *name));

/* What the symbol's value is while it leads to the wrapper, or with `back` to the real function. */
static inline Elf64_Addr binding_value(const struct binding *binding, bool back) {
    return (back ? binding->real : binding->wrapper) - binding->module->l_addr;
}

/* Gives the module's symbols those values. False if they can't be written, as where they share a
 * segment with code. */
bool bindings_point(const struct link_map *module, bool back);

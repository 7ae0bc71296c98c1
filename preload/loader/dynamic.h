/* Reading the loader's own tables of a loaded module. Unlike dlsym, this takes no lock, never
 * allocates and leaves dlerror alone, so it works in a signal handler and before any constructor.
 */
#pragma once

#include "tagger/base/atomic.h"

#include <link.h>
#include <stdbool.h>

/* strcmp may be the executable's, and unusable until that is relocated. */
static inline bool dynamic_same_name(const char *left, const char *right) {
    while (*left && *left == *right) left++, right++;
    return *left == *right;
}

/* Whether it names a function of heaptag.h. */
static inline bool dynamic_is_api(const char *name) {
    const char *prefix = "heaptag_";
    while (*prefix && *prefix == *name) prefix++, name++;
    return !*prefix;
}

/* While this library is being relocated, before anything else here. */
void dynamic_open(void);

/* The module that holds this address, or NULL. */
struct link_map *dynamic_module_at(const void *address);

struct link_map *dynamic_own_module(void);
struct link_map *dynamic_executable(void);
struct link_map *dynamic_libc(void);

/* Whether the program's look-ups reach this library before libc, as they do when it is preloaded.
 */
bool dynamic_is_ahead_of_libc(void);

/* libc, or libpthread or libdl, which have some of its functions before glibc 2.34. */
bool dynamic_is_part_of_libc(const struct link_map *module);

bool dynamic_is_loader(const struct link_map *module);

/* The loader's lock must be held. */
bool dynamic_is_loaded(const struct link_map *module);

struct segments {
    const Elf64_Phdr *rows;
    size_t count;
};

struct segments dynamic_segments(const struct link_map *module);

/* The same without extents.h, which is built on it. It makes a system call. */
struct segments dynamic_segments_unaided(const struct link_map *module);

/* The row of its dynamic section with this tag, or NULL. */
const Elf64_Dyn *dynamic_entry(const struct link_map *module, int64_t tag);

/* That row's value as a number, and as an address. Each is zero where there is no such row. */
uint64_t dynamic_number(const struct link_map *module, int64_t tag);
void *dynamic_table(const struct link_map *module, int64_t tag);

/* A definition of a name, in any version, that has this value; or NULL. */
Elf64_Sym *dynamic_alias(const struct link_map *module, const char *name, uint64_t value);

/* The module's definition of a name, in its default version; or NULL. */
Elf64_Sym *dynamic_symbol(const struct link_map *module, const char *name);

/* Its definition in a version that is not the default; or NULL. */
Elf64_Sym *dynamic_old_symbol(const struct link_map *module, const char *name);

/* The default one as an address. */
void *dynamic_address(const struct link_map *module, const char *name);

/* The definition that the loader binds the program to; or NULL. */
void *dynamic_first(const char *name);

/* The definition that the program would use were heaptag not loaded; or NULL. Only for names that
 * the program's first libraries define: the search would race with dlclose on reaching later ones.
 */
void *dynamic_next(const char *name);

/* The module that has it, in any version. */
const struct link_map *dynamic_next_module(const char *name);

static inline bool dynamic_libc_is_next(const char *name) {
    const struct link_map *module = dynamic_next_module(name);
    return module && dynamic_is_part_of_libc(module);
}

/* Once symbols lead to wrappers, addresses come from this function where it gives one. */
void dynamic_see_through(void *(*real_function_of)(const Elf64_Sym *symbol));

/* dynamic_next for an old program: of a name that has two versions, the one that is not the
 * default. */
void *dynamic_next_oldest(const char *name);

/* NEXT(open)(path, flags) calls the next definition, found on first use. */
#define NEXT(function)                             \
    __extension__({                                \
        static void *_Atomic next_found;           \
        void *next_now = LOAD_RELAXED(next_found); \
        if (__builtin_expect(!next_now, 0)) {      \
            next_now = dynamic_next(#function);    \
            STORE_RELAXED(next_found, next_now);   \
        }                                          \
        (__typeof__(&(function)))next_now;         \
    })

void dynamic_each_export(const struct link_map *module,
                         void (*visit)(void *context, const char *name, Elf64_Sym *symbol),
                         void *context);

/* Whether it uses a name that another module must define. It need not be relocated yet. */
bool dynamic_needs(const struct link_map *module, const char *name);

struct import {
    const struct link_map *module;
    const char *name;
    const Elf64_Sym *symbol;
    void **slot;
};

void dynamic_each_import(const struct link_map *module,
                         void (*visit)(void *context, struct import import), void *context);

/* The loader's look-ups no longer find anything in the module. Those above still do. */
void dynamic_hide(const struct link_map *module);

/* Pages of a module's data that have one protection. Its size is 0 where there are none. */
struct dynamic_window {
    uintptr_t start;
    size_t size;
    bool read_only, opened;
};

/* Those that the loader made read-only after relocating; and those around an address. */
struct dynamic_window dynamic_sealed_window(const struct link_map *module);
struct dynamic_window dynamic_window_at(const struct link_map *module, uintptr_t address);

/* Makes them writable until they are closed, if they aren't. */
bool dynamic_window_open(struct dynamic_window *window);
void dynamic_window_close(struct dynamic_window *window);

/* Stores a word in a module's data, though the loader may have made it read-only. */
bool dynamic_patch(const struct link_map *module, void *word, uintptr_t value);

/* The same for several words of one table. */
bool dynamic_patch_all(const struct link_map *module, void *const *words, size_t count,
                       uintptr_t value);

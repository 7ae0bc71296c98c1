/* Names for the calls in a library whose file will not be there to read: one that is deleted, a
 * memfd, or one that was unpacked into a temporary folder. Its exported functions are in memory, so
 * their names go into the ledger. No malloc; call on the cold stack, with the library on the
 * thread's own stack so that it stays loaded. */
#pragma once

#include "tagger/format/ledger.h"

#include <link.h>

/* A hash table of a library's exported functions, by their start. One that is zeroed is empty. */
struct exports {
    const Elf64_Sym **slots;
    size_t capacity;
};

/* Leaves it empty for a file that will last. */
void exports_open(struct exports *exports, const struct link_map *loaded, const char *path);
void exports_close(struct exports *exports);

/* Records the name of a call, by its id, if it is new and an exported function made it. */
void exports_name_call(const struct exports *exports, const struct link_map *loaded, uint32_t call);

/* A file's function symbols, sorted for look-up by address. An address has only the names that
 * cover it, never the nearest one. The images must stay open. */
#pragma once

#include "report/model/naming.h"
#include "tagger/elf/image.h"

struct symbol {
    uint64_t start, size;
    uint64_t reach; /* the highest end of this symbol and those before it */
    const char *name;
    bool local;
};

struct symbol_table {
    struct symbol *rows;
    size_t count, capacity;
    bool is_ada;
};

void symbol_table_load(struct symbol_table *table, const struct image *images, size_t count);

/* Fills in the aliases of an address, and one line with the name that a programmer would know.
 * `function` is where .eh_frame starts its function, or 0. */
void symbol_table_name(const struct symbol_table *table, uint64_t address, uint64_t function,
                       struct call_naming *naming);

/* Demangled, and without a version or a suffix that the compiler added. A name (base/names.h). */
const char *symbol_readable(const char *symbol);
/* The same for a symbol of a program in Ada; NULL if it is not spelled as GNAT's are. */
const char *symbol_in_ada(const char *symbol);

/* A module's function symbols, sorted for look-up by address. An address has only the names whose
 * range covers it, never the nearest one. Names point into the ELF file, which must stay open. */
#pragma once

#include <elfutils/libdwfl.h>
#include <stdbool.h>

#include "report/base/array.h"

struct symbol {
    uint64_t start, end;
    uint64_t reach; /* the highest end of this symbol and those before it */
    const char *name;
    bool local;
    bool in_file; /* in the module's own .dynsym or .symtab, where the process can see it too */
};

struct symbol_table {
    struct symbol *rows;
    size_t count, capacity;
};

void symbol_table_load(struct symbol_table *table, Dwfl_Module *module);

/* The symbols that cover an address, one a call: pass NULL and then the last result. */
const struct symbol *symbol_table_next(const struct symbol_table *table, uint64_t address,
                                       const struct symbol *previous);
/* Of those, the name that a programmer would know; or NULL. */
const char *symbol_table_name(const struct symbol_table *table, uint64_t address);

/* Demangled, and without a version or a suffix that the compiler added. A name (base/names.h). */
const char *symbol_readable(const char *symbol);

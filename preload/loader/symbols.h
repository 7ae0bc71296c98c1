/* The named functions of a loaded module, from the .dynsym and .symtab of its file. The file is
 * checked against what was loaded. No malloc and no lock; needs the file system. */
#pragma once

#include "tagger/ledger/format.h"

#include <link.h>

/* Addresses are the file's own. */
struct function_symbol {
    const char *name; /* lasts for the visit only */
    uint64_t start;
    uint64_t size;
};

typedef void function_visitor(void *context, struct function_symbol function);

/* Fills in a module's path, name and build ID. Needs a page of stack. */
void symbols_identify(const struct link_map *module, struct module_record *facts);

/* Visits each, once for each table that has it. Gives NULL, or why they can't be read. */
const char *symbols_each_function(const struct link_map *module, const struct module_record *facts,
                                  function_visitor *visit, void *context);

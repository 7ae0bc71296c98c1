/* Opening the ELF file that a module was loaded from, if it still is that file. */
#pragma once

#include "report/model/trace.h"
#include "report/symbols/sources.h"
#include "report/symbols/symbol_table.h"

struct module_file {
    bool tried;
    Dwfl *session;
    Dwfl_Module *elf; /* NULL if the file can't be used; addresses are the file's own */
    struct symbol_table symbols;
    struct sources *sources; /* left for the first user to open, since DWARF is slow to load */
};

/* Looks under `root` (which may be NULL), at the module's path, and among the debug files kept by
 * build ID. If none will do, a limit says why. Nothing is fetched from a network. */
void module_file_open(struct module_file *file, const struct module *module, const char *root,
                      struct limits *limits);
void module_file_close(struct module_file *file);

/* The named functions of a loaded module, from the .dynsym and .symtab of its file. The file is
 * checked against what was loaded. No malloc and no lock; needs the file system. */
#pragma once

#include "tagger/elf/image.h"
#include "tagger/format/ledger.h"

#include <link.h>

/* Fills in a module's path, name and build ID. Needs a page of stack. */
void symbols_identify(const struct link_map *module, struct module_record *facts);

/* Adds a fingerprint of its file to the facts, if it has no build ID and the file can be read. */
void symbols_fingerprint(const struct link_map *module, struct module_record *facts);

/* False for the vDSO. */
bool symbols_have_file(const struct link_map *module);

/* Maps its file, to be freed with os_unmap_file. Gives NULL, or why it can't be read. */
const char *symbols_open_file(const struct link_map *module, const struct module_record *facts,
                              struct image *image);

/* Visits each symbol of its file and of its debug file. Gives NULL; or why the file can't be read,
 * having visited only the exports that are in memory. */
const char *symbols_each(const struct link_map *module, const struct module_record *facts,
                         symbol_visitor *visit, void *context);

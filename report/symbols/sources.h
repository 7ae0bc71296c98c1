/* Files, lines and inlined calls, from a file's DWARF. It keeps its own index of units and
 * functions: libdw's needs .debug_aranges, which clang doesn't write, and searches a whole unit for
 * each address. */
#pragma once

#include "report/model/naming.h"
#include "report/symbols/locate.h"

struct sources;

/* Never NULL. The file must have DWARF. */
struct sources *sources_open(const struct elf_file *file, pid_t seen_as);
void sources_close(struct sources *sources);

/* NULL if it can't be read. */
struct Dwarf *sources_dwarf(const struct sources *sources);

/* Fills empty `lines` for an address; there is always one. Gives NULL, or why they are not all that
 * the DWARF should have told. */
const char *sources_find(struct sources *sources, uint64_t address, struct source_lines *lines);

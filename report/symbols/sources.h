/* Files, lines and inlined calls, from a module's DWARF. It keeps its own index of units and
 * functions: libdw's needs .debug_aranges, which clang doesn't write, and searches a whole unit for
 * each address. */
#pragma once

#include <elfutils/libdwfl.h>

#include "report/base/array.h"

/* One function's part in a call. Strings are the DWARF's, and may be NULL. */
struct source_line {
    const char *symbol, *file;
    int line;
};

struct source_lines {
    struct source_line *rows;
    size_t count, capacity;
};

struct sources;

/* Never NULL: a module with no DWARF just has no lines. */
struct sources *sources_open(Dwfl_Module *module);
void sources_close(struct sources *sources);

/* Replaces `lines` by the innermost inlined function at the address, those around it, and last the
 * function that was really called, which is always there. */
void sources_find(struct sources *sources, uint64_t address, struct source_lines *lines);

/* The libraries that heaptag carries inside its own file, libunwind and Zydis, and links for
 * itself.
 *
 * The program's loader never learns of them. So they need no package on the machine, take no lock
 * of the loader's, allocate nothing from the program's heap and leave dlerror alone. Each import is
 * bound here, and only to what is known to be harmless: any other import does nothing and returns
 * zero, whatever its name. Their constructors are not run and they have no TLS.
 *
 * No malloc. Link a library and call it on the cold stack, which stands in for its own locks. */
#pragma once

#include "tagger/cpu/cpu.h"

#include <link.h>

/* A library's file, in pages of heaptag's own code, and zeroed room for its data to spread into. */
struct carried {
    char *start;
    char *file_end;
    char *room_end;
};

extern INTERNAL const struct carried carried_libunwind, carried_zydis;

/* Links a library where it lies, once. Afterwards dynamic_address finds its functions in `module`.
 * False if the process may not change the pages, or the file is laid out in an unusual way. */
bool carried_link(const struct carried *library, struct link_map *module);

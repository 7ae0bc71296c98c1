/* The names of functions in DWARF. g++ gives no symbol to an inlined function that is local to its
 * file, and calls every lambda `operator()`, so such a name is put together from its scopes. */
#pragma once

#include <elfutils/libdw.h>

/* Its symbol, or else its plain name; NULL if it has neither. A name (base/names.h). */
const char *die_symbol(Dwarf_Die *function);

/* "load(int)::{lambda#2}::operator()", or NULL where die_symbol says it all. */
const char *die_qualified_name(Dwarf_Die *function);

/* Which variable, and which field of it, lies at an address of a file, by its DWARF. */
#pragma once

#include <elfutils/libdw.h>
#include <stdint.h>

struct fields;

/* Never NULL. `dwarf` may be, and otherwise must outlast the result. */
struct fields *fields_open(Dwarf *dwarf);
void fields_close(struct fields *fields);

/* "server.db", "table[3].next"; or NULL. A name (base/names.h). */
const char *fields_find(const struct fields *fields, uint64_t address);

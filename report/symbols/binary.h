/* One build of a program or library, with its debug file. Each is found, read and asked about an
 * address once for all the processes that loaded it, until names_forget. */
#pragma once

#include "report/model/naming.h"
#include "report/model/trace.h"

struct binary;

/* NULL, with the reason in `why`, if no file of that build is found. Release it after use. */
struct binary *binary_acquire(const struct module *module, const struct trace *trace,
                              struct limit *why);
void binary_release(struct binary *binary);

/* Never NULL, and valid until the next call. `function` is where .eh_frame starts the address's
 * function. Without `with_lines` it loads no DWARF, and may know the symbols alone. */
const struct call_naming *binary_naming(struct binary *binary, uint64_t address, uint64_t function,
                                        bool with_lines);

/* The variable and field at an address, as "server.db"; NULL if no DWARF says. */
const char *binary_field(struct binary *binary, uint64_t address);

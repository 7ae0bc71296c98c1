/* The jumps that are written into an attached process's code, so that a detach can take them out.
 * Where threads may be running that code, `heaptag attach` stops them and writes the jump itself.
 * No malloc. Call on the cold stack, with the loader's lock. */
#pragma once

#include "tagger/patching/cpu.h"

#include <link.h>

/* Before the jump is written. `span` is as in a struct code_edit. False without memory. */
bool jumps_add(const struct link_map *module, const struct stub *stub, uintptr_t function,
               size_t span);

/* Has the command write those that were added since this or jumps_written was last called. */
bool jumps_have_written(void);

/* For those that the library has written itself. */
void jumps_written(void);

/* After the loader has unloaded modules. */
void jumps_forget_gone(void);

/* Has the command put back what they all replaced. */
bool jumps_have_removed(void);

/* Names for code in no file, from the /tmp/perf-PID.map that its JIT wrote. */
#pragma once

#include "report/model/naming.h"
#include "report/model/stacks.h"

struct jit_map;

/* Reads the map once, for all of the calls in module 0. Never NULL. */
struct jit_map *jit_map_open(const struct trace *trace, const struct stacks *stacks);
void jit_map_close(struct jit_map *map);

/* NULL if the map has nothing there. A JIT may reuse an address, and the map has no times, so code
 * that had several names is called "newer or older". */
const struct call_naming *jit_map_naming(const struct jit_map *map, uint64_t address);

/* HEAPTAG_PYTHON=objects: wrappers around Python's own allocators, set through its API. Each counts
 * as a wrapper of malloc does, and keeps the gate shut over the real call. So what the allocator
 * gets from malloc or mmap is its own memory, and no byte is counted twice. */
#pragma once

#include <link.h>

/* On the cold stack. */
void python_objects_open(const struct link_map *module);
void python_objects_close(void);

/* For a thread that has no state in the interpreter. As Python starts, PYTHONMALLOC and `-X dev`
 * replace its allocators, and this wraps the new ones before their first use. */
void python_objects_refresh(void);

/* Whether the loader would treat a call from heaptag as it would the program's own. Only such a
 * call may be made on the program's behalf, and so be timed. No malloc and no lock. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* Told of every module: those of the start, and then each load's. The loader's list must be still.
 */
void callers_notice(const struct link_map *first_new);

bool callers_alike_to_dlopen(const char *file, const void *return_address);
bool callers_alike_to_dlsym(const void *handle);

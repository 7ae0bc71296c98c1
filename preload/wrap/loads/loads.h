/* Counting and timing dlopen, dlsym and the loader's own loads, as hostcalls of CLASS_MODULE.
 *
 * The wrappers (dlfcn.S) jump to the function that a router gives: libc's own,
 * which then sees its true caller, or one that times it where that makes no difference. No malloc;
 * errno and dlerror are left alone. */
#pragma once

#include "tagger/cpu/cpu.h"

INTERNAL void *route_dlopen(const char *file, int mode, const void *return_address);
INTERNAL void *route_dlsym(const void *handle);
INTERNAL void *route_dlvsym(const void *handle);

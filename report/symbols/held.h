/* Files that `heaptag run` keeps open, so that it can still read one that is replaced or deleted
 * before the program ends. It holds a bounded number and size, and none on a file system that the
 * program could otherwise unmount. */
#pragma once

#include <stdbool.h>

/* The program's own file. Call it first. */
void held_add_program(const char *path);
/* The modules that the folder's running processes have met so far. */
void held_add_modules(const char *folder);

/* Offers a path to each file that was held under this one, until one is taken. */
bool held_each(const char *path, bool (*take)(void *context, const char *path), void *context);

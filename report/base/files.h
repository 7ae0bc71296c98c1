/* Opening files that somebody else named. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "report/base/failure.h"

/* A descriptor, or -1 with errno set. Refuses a pipe or device, which could block for ever. */
int open_regular(const char *path, int flags, struct failure *failure);

struct mapping {
    char *bytes; /* NULL for an empty file */
    size_t size;
};

/* Maps the whole file, shared. */
bool mapping_open(struct mapping *mapping, int descriptor, int protection);
/* The same, to be read, for a regular file at a path. */
bool mapping_of_file(struct mapping *mapping, const char *path, struct failure *failure);
void mapping_close(struct mapping *mapping);

/* The id under which /proc shows a process's memory and files: its own, or another thread's once
 * its main thread has ended. */
pid_t living_thread_of(pid_t pid);

bool ends_with(const char *text, const char *suffix);
bool starts_with(const char *text, const char *prefix);

/* Files that heaptag keeps open inside the program. Their numbers lie above those that the program
 * uses, and each is checked before use, since the program may close or replace any of them.
 * Safe in a signal handler; one thread at a time. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

struct kept_file {
    bool open;
    bool borrowed; /* the program could want its number, so it is for this one use */
    int number;
    dev_t device;
    ino_t inode;
};

/* Takes over a descriptor that was just opened, or gives back a negative errno. */
long descriptor_keep(struct kept_file *file, long opened);

/* Opens a file for reading, unless it is open. Signals must be blocked. It has the lowest free
 * number for some microseconds, as the files that libc's own malloc reads do. */
bool descriptor_open(struct kept_file *file, const char *path);

/* Around the program's dup2, from any thread: its target may be that lowest number. */
void descriptors_begin_replacing(void);
void descriptors_end_replacing(void);

/* Whether a standard stream is closed, and another thread may count on getting its number. */
bool descriptors_stream_is_wanted(void);

/* Whether it is still open on the same file. */
bool descriptor_holds(struct kept_file *file, struct stat *status);

/* After each use: closes it if no high number was to be had. */
void descriptor_rest(struct kept_file *file);

void descriptor_close(struct kept_file *file);

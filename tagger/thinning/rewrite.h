/* Replacing the text of a trace in place, beside its readers and other appenders, and so that being
 * killed at any moment loses nothing. It needs only a descriptor, since a worker that has changed
 * its user or its root can neither make a file in the folder nor open its trace again.
 *
 * Whoever reads or appends holds a shared lock, and a rewrite holds it alone. A rewrite first puts
 * a trailer far past the end, which says what part of the file is the trace. It builds the new text
 * after the old, points the trailer at it, copies it to the front, and cuts off the rest.
 *
 * No malloc; safe in a signal handler; nothing here waits. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* The bytes of the file that are locked: by all, and by those who store names. */
enum { TRACE_LOCK_BYTE, SEAL_LOCK_BYTE };

struct trace_file {
    int descriptor; /* to change the file, it must be open with O_RDWR | O_APPEND */
    dev_t device;   /* checked before each change, as the program may replace the descriptor */
    ino_t inode;
    bool in_program; /* its lock is the process's, and so passes to no forked child */
};

/* Takes F_RDLCK, F_WRLCK or F_UNLCK. Gives 0, -EAGAIN if another holds it, or another error. */
long trace_file_lock(const struct trace_file *file, short type);

/* The part of the file that is the trace: all of it, unless a rewrite is unfinished. */
struct trace_extent {
    uint64_t start, end;
    bool unfinished;
};

bool trace_file_extent(const struct trace_file *file, struct trace_extent *extent);
bool trace_file_read(const struct trace_file *file, void *bytes, size_t length, uint64_t offset);

/* Takes the shared lock for appending, and completes a rewrite whose author was killed. False if
 * that can't be done now. */
bool trace_file_join(const struct trace_file *file);

struct rewrite {
    const struct trace_file *file;
    uint64_t old_size, new_size;
};

/* The caller holds the lock alone. The new text must be no longer than the old. */
bool rewrite_begin(struct rewrite *rewrite, const struct trace_file *file, uint64_t size);
/* A line sink. */
bool rewrite_add(void *rewrite, const char *lines, size_t length);
/* Leaves the new text if `good`, and else the old. True for the new. */
bool rewrite_end(struct rewrite *rewrite, bool good);

/* The number after the first `key`, such as `,"seq":`, in a line; or -1. */
int64_t number_after(const char *line, size_t length, const char *key);

/* What /proc says of another process, and its memory. Nothing here stops it. A `tid` may be any of
 * its threads. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "report/base/array.h"
#include "report/base/failure.h"

/* What follows "KEY:" in its status, as a name; "" if there is no such line or no such thread. */
const char *process_status(pid_t tid, const char *key);
int64_t process_status_number(pid_t tid, const char *key);

struct pids {
    pid_t *rows;
    size_t count, capacity;
};

/* Free the rows of each. The first of the threads is the main one. */
struct pids process_threads(pid_t pid);
struct pids process_children(pid_t pid);

struct process_mapping {
    uint64_t start, end, offset, inode;
    bool writable, executable;
    const char *path; /* "" for none; it may end in " (deleted)" */
};

struct process_mappings {
    struct process_mapping *rows;
    size_t count, capacity;
};

/* Empty, with errno set, if they can't be read. Free the rows. */
struct process_mappings process_mappings(pid_t tid);
const struct process_mapping *process_mapping_at(const struct process_mappings *mappings,
                                                 uint64_t address);

bool process_read(pid_t tid, uint64_t address, void *bytes, size_t size);
/* Only where the process itself may write. */
bool process_write(pid_t tid, uint64_t address, const void *bytes, size_t size);

/* The last `size` bytes of a page of code that nothing uses, in libc, the loader or the executable;
 * or 0. The rest of the last page of a module's code is such a place. */
uint64_t process_spare_code(pid_t tid, const struct process_mappings *mappings, size_t size);

/* The system call that a thread is blocked in. */
struct blocked_call {
    long number; /* -1 if it is running, or in none */
    uint64_t arguments[6], address;
};

struct blocked_call process_blocked_call(pid_t tid);

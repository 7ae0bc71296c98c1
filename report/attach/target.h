/* A process that is to be attached or detached: its modules, and where in them the things are that
 * an errand needs. */
#pragma once

#include <elfutils/libdwfl.h>

#include "report/process/tracee.h"
#include "tagger/format/errand.h"

struct code_range {
    uint64_t start, end;
};

struct target {
    pid_t pid;
    Dwfl *modules;
    struct process_mappings mappings;
    Dwfl_Module *libc, *threads_library, *loader, *vdso;
    Dwfl_Module *allocator; /* a shared library other than libc that has malloc, or NULL */
    Dwfl_Module *heaptag;   /* or NULL, until it has been loaded */
    bool allocator_is_linked_in;
    ARRAY(struct code_range) forbidden; /* functions that hold a lock which an errand needs */
    uint64_t errno_location, dlopen, dlerror, timed_lock, unlock; /* the last three may be 0 */
    uint64_t loader_lock, loader_state;
    uint64_t pending_error_offset; /* of the thread's last dlerror from its errno; or 0 */
    bool dlopen_is_private;
    uint64_t spare_code;           /* unused bytes at the end of some module's code */
    struct errand_storage storage; /* once an errand has told it */
};

/* A refusal names its cause and the remedy. Close it whether or not this succeeds. */
bool target_open(struct target *target, pid_t pid, struct failure *failure);
void target_close(struct target *target);

/* After libraries may have come or gone. */
bool target_refresh(struct target *target);

/* The mapping of the start of libheaptag.so, or NULL. */
const struct process_mapping *library_mapping(const struct process_mappings *mappings);

/* The loader maps its data last. */
bool library_is_mapped_whole(const struct process_mappings *mappings);

/* From `spare_code` on. */
size_t spare_code_bytes(void);

/* seccomp.c. Why its system-call filter rules out an errand; or NULL. */
const char *seccomp_obstacle(pid_t pid);

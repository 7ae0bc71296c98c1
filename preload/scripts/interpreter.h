/* What heaptag needs of an interpreter to put its calls in stacks. Supporting another is one of
 * these, and a line in scripts.c. No function here may allocate, wait for a lock that the program
 * may hold, or run the interpreter's bytecode. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* One of the calling thread's interpreted calls. */
struct script_cursor {
    const char *frame; /* NULL after the outermost */
    uintptr_t anchor;  /* for the interpreter to keep its place on the native stack */
};

enum { SCRIPT_NAME_BYTES = 1024 };

struct script_place {
    char function[SCRIPT_NAME_BYTES], file[SCRIPT_NAME_BYTES]; /* UTF-8 */
    uint32_t line;                                             /* 0 for none */
};

struct interpreter {
    const char *symbol; /* a function that only its module defines */
    /* On the cold stack, once the module is relocated. It records a limit if it refuses. */
    bool (*adopt)(const struct link_map *module);
    /* For a detach: takes out what would go on costing time. */
    void (*release)(void);

    /* The innermost call. `attached` means that the thread holds the interpreter's lock. */
    struct script_cursor (*innermost)(bool attached);
    /* The same from the handler of a signal that may have interrupted the interpreter; no call
     * unless all can be read safely. */
    struct script_cursor (*innermost_interrupted)(void);
    /* An address in the native stack frame that is running the call. */
    uintptr_t (*anchor)(struct script_cursor *cursor);
    void (*advance)(struct script_cursor *cursor);
    /* Digests that differ for any two places, even if one's code has the address that the other's
     * had: of one call, and of the STACK_MAX_CALLS calls from this one outwards. */
    uint64_t (*digest_call)(const char *frame);
    uint64_t (*digest_stack)(const char *frame);
    /* On the cold stack. False for a frame that the interpreter's own tracebacks leave out. */
    bool (*describe)(const char *frame, struct script_place *place);

    /* Whether it is shutting down, and so may free the frames of threads that still run. From then
     * on, `innermost` gives no call to a thread that is not attached. */
    bool (*is_ending)(void);
};

extern const struct interpreter python_interpreter;

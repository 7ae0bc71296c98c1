/* What `heaptag attach` and the library say to each other. The command borrows a thread of the
 * program, has it call the library's ELF entry point, and traces its system calls meanwhile. The
 * library asks by calling getpid with ERRAND_MARK, a question and two words, and the command
 * changes the result. So if the command has been killed, the library just gets no answer.
 *
 * A library stays loaded for ever, and may meet a later command, so nothing here changes. */
#pragma once

#include <stdint.h>

#define ERRAND_MARK UINT64_C(0x6865617074616701)

/* The borrowed thread has all signals blocked but glibc's for setuid, whose sender waits for each
 * thread with a lock that dlopen needs. No program can block just those through libc, so the
 * library's constructor knows by them who is loading it. */
#define ERRAND_BLOCKED_SIGNALS (~(UINT64_C(1) << (33 - 1)))

/* No true getpid gives a number of that size, in either direction. */
enum { ANSWER_BASE = -(1 << 30), ERRAND_SETTINGS_MAX = 2 << 20 };

enum errand_question {
    ASK_ERRAND,   /* the answer is an enum errand */
    ASK_SETTINGS, /* a buffer and its size, for "NAME=value" strings; an empty one ends them */
    ASK_EDITS,    /* an array of code_edit and its count; all are made, or none */
    TELL_OUTCOME, /* an enum errand_outcome, and the address of an errand_storage or 0 */
};

enum errand { ERRAND_NONE, ERRAND_ATTACH, ERRAND_DETACH, ERRAND_RELEASE };

enum errand_outcome {
    OUTCOME_DONE,
    OUTCOME_BUSY,         /* this thread is inside heaptag; try again */
    OUTCOME_PRELOADED,    /* so it can be neither attached nor detached */
    OUTCOME_ATTACHED,     /* already */
    OUTCOME_NOT_ATTACHED, /* and it holds no memory */
    OUTCOME_UNRELEASED,   /* an earlier detach must be finished first */
    OUTCOME_SANITIZED,
    OUTCOME_HALF_LOADED, /* it was forked while its parent loaded the library */
    OUTCOME_NOT_STARTED, /* by HEAPTAG_ONLY, or for want of memory */
};

struct code_edit {
    uint64_t address;
    uint8_t bytes[8];
    uint32_t size;
    /* No thread may be stopped after the first of this many bytes. 0 means that none can be running
     * there at all. */
    uint32_t span;
};

/* The library's thread-local storage. Offsets are from a thread's pointer to its own. */
struct errand_storage {
    int64_t offset, gate_offset;
    uint64_t image, image_size, size; /* a new thread's has the image, and then zeros */
};

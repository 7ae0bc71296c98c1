/* The few instructions that a borrowed thread runs. They block its signals, save its state, take
 * the loader's lock, load the library if need be, call it, and put everything back. So once a
 * thread has been sent there, it comes home whether or not this command is still alive. */
#pragma once

#include <limits.h>
#include <linux/audit.h>
#include <stdbool.h>
#include <stddef.h>
#include <time.h>

#include "report/process/cpu.h"

#if defined(__x86_64__)
#define COURIER_AUDIT_ARCH AUDIT_ARCH_X86_64
#endif

/* What they read, from the thread's own stack. */
struct courier_orders {
    uint64_t errno_location, timed_lock, unlock, dlopen, dlerror; /* functions; some may be 0 */
    uint64_t loader_lock;
    struct timespec lock_deadline;
    uint64_t dlopen_mode;
    uint64_t entry; /* an address; or with a `path`, an offset in that library */
    uint64_t blocked_signals, signals_before;
    uint64_t error;                /* set by the courier: dlerror's text, or 1 without one */
    uint64_t pending_error_offset; /* from errno; 0 where dlopen leaves that alone */
    char path[PATH_MAX];
};

struct courier_code {
    const void *bytes;
    size_t size;
    /* The offsets just after its first system call, which blocks signals, and its last. */
    size_t begun, ended;
};

struct courier_code courier_code(void);

/* The stack that it needs, for the loader and the library too. */
enum { COURIER_STACK_BYTES = 64 << 10 };

/* Writes the orders and the way home below a stopped thread's stack, and gives the registers that
 * send it to the code at `code`. Their stack pointer is then the address of the orders. */
bool courier_prepare(int tid, const registers *stopped, const struct courier_orders *orders,
                     uint64_t code, registers *sent);

/* Asking libunwind how to get from one stack frame to its caller's. It is never shown a real stack:
 * it steps once over made-up registers, and the answer is read from what it did with them. So it
 * takes no loader lock, opens no pipe and makes no system call but mmap. A module's file is read
 * only for code that its index lacks. Call on the cold stack. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

enum base { BASE_STACK, BASE_FRAME, BASE_CALLER, BASE_NONE };

/* BASE_STACK and BASE_FRAME are this frame's registers; BASE_CALLER is the caller's stack pointer.
 */
struct frame_rule {
    int32_t caller_offset;
    int16_t return_offset;
    int16_t saved_frame_offset;
    uint8_t caller_base;       /* BASE_NONE: the stack ends here */
    uint8_t return_base;       /* in a rule that ends the stack, BASE_NONE if that is premature */
    uint8_t saved_frame_base;  /* BASE_NONE: the caller's frame pointer is this one */
    bool caller_is_loaded : 1; /* the caller's stack pointer is stored at that address */
    /* False after a call that never returns. But also false for the address of the next function,
     * planted as a return address, and then the rule is not that frame's at all. */
    bool returns_into_function : 1;
    bool by_frame_pointer : 1; /* the code has no unwind information, so each step needs checking */
    /* The usual kind: a frame of fixed size, with the return address as its top word. */
    bool is_plain : 1;
};

/* Once, at the start. If it fails, every rule ends the stack. */
bool decode_open(void);

/* False if that failed, or if the process may make no system call at all. */
bool decode_is_open(void);

/* The rule at an address inside a call instruction. `function` gets the start of its function, or
 * 0. */
struct frame_rule decode_rule(uintptr_t address, uintptr_t *function);

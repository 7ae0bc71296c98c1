/* The way from a hook into C and on to the function. Every register reaches the function as its
 * caller left it, and the caller as the function left it: compilers let callers rely on whichever
 * ones a function doesn't use. The function is called with a copy of its stack arguments, from a
 * frame that unwinders know. No return address is changed. */
#pragma once

#define TRAMPOLINE_STATE_BYTES 160
#define TRAMPOLINE_FRAME_BYTES (TRAMPOLINE_STATE_BYTES + 16 * 16 + 9 * 8 + 8)

/* Offsets in struct hook_route. */
#define ROUTE_ORIGINAL 0
#define ROUTE_OWN_START 8
#define ROUTE_OWN_SIZE 16
#define ROUTE_ALWAYS_SAVED 24

/* The gates: ready-made entries for hooks that need no patch, and so no new code. */
#define GATES_MAX 512
#define GATE_BYTES 16
#define GATE_HOOK_BYTES 64

/* Bits of XSAVE. Ordinary code neither reads nor spoils these, but libc's string functions do. */
#define STATE_WIDE 0x44     /* the upper parts of the first sixteen vector registers */
#define STATE_EXTENDED 0xa0 /* AVX-512's further registers and masks */

#ifndef __ASSEMBLER__
#include "tagger/cpu/cpu.h"

#include <stddef.h>
#include <unwind.h>

/* The start of any hook. */
struct hook_route {
    const void *original; /* the function, unhooked */
    /* A gate lets the calls that return into this range straight through. */
    uintptr_t own_start;
    uintptr_t own_size;
    uint32_t always_saved; /* bits of XSAVE */
    bool is_builtin;
    _Atomic uint16_t lone_entry; /* if all that a call does is to open this one; else 0 */
};

enum { REGISTER_ARGUMENTS = 6, REGISTER_RESULT = 6, UNWIND_FRAME_REGISTER = 6 };

struct trampoline_frame {
    uint64_t state[TRAMPOLINE_STATE_BYTES / 8]; /* for the functions below */
    uint64_t vectors[16][2];
    uintptr_t registers[9]; /* the arguments, the result, and two more */
    struct hook_route *hook;
    uintptr_t frame_pointer;
    uintptr_t return_address;
    char arguments[];
};

_Static_assert(offsetof(struct trampoline_frame, frame_pointer) == TRAMPOLINE_FRAME_BYTES, "");
_Static_assert(offsetof(struct hook_route, own_size) == ROUTE_OWN_SIZE, "");
_Static_assert(offsetof(struct hook_route, always_saved) == ROUTE_ALWAYS_SAVED, "");

/* What the trampoline calls. The first gives how many bytes of arguments to copy, a multiple of 16;
 * or TRAMPOLINE_JUMP, to go on with no frame and no second call. */
enum { TRAMPOLINE_JUMP = -1, TRAMPOLINE_SLOWLY = -1 };
long trampoline_before(struct trampoline_frame *frame);
void trampoline_after(struct trampoline_frame *frame);
/* It tries these first, with the frame at the top of the stack. They spoil no register but their
 * result's. TRAMPOLINE_SLOWLY and false mean that they did nothing. */
#define SPARES_REGISTERS __attribute__((no_caller_saved_registers))
SPARES_REGISTERS long trampoline_before_quickly(void);
SPARES_REGISTERS bool trampoline_after_quickly(void);
_Unwind_Reason_Code trampoline_personality(int version, _Unwind_Action actions,
                                           _Unwind_Exception_Class class,
                                           struct _Unwind_Exception *exception,
                                           struct _Unwind_Context *context);

/* Jumped to with the hook's address pushed. */
extern INTERNAL const char cpu_trampoline[];
/* Where hooked functions return to. */
extern INTERNAL const char cpu_trampoline_return[];

/* Jumped to as cpu_trampoline is, for a function whose arguments are all in general registers. It
 * has diversion_call stand in for the function, and changes no register but the result's. */
extern INTERNAL const char cpu_diversion[];
void diversion_call(struct trampoline_frame *frame);

/* Each gate stands for the hook of the same number. */
extern INTERNAL const char cpu_gates[GATES_MAX][GATE_BYTES];
extern INTERNAL uint64_t cpu_gate_hooks[GATES_MAX][GATE_HOOK_BYTES / 8];

/* Learns what registers the processor has. Before each hook is made: asking is slow in a virtual
 * machine, so a process with no hook never does. */
void cpu_trampoline_open(void);

ALWAYS_INLINE struct trampoline_frame *trampoline_frame_at(uintptr_t frame_pointer) {
    return (struct trampoline_frame *)(frame_pointer - TRAMPOLINE_FRAME_BYTES);
}

/* How many bytes of arguments are sure to be readable. */
ALWAYS_INLINE long trampoline_arguments_in_page(const struct trampoline_frame *frame) {
    return (long)(-(uintptr_t)frame->arguments % PAGE_BYTES);
}

/* If a hooked function reached this one by a tail call, its frame; else NULL. */
ALWAYS_INLINE const struct trampoline_frame *
trampoline_tail_caller(const struct trampoline_frame *frame) {
    return UNLIKELY(frame->return_address == (uintptr_t)cpu_trampoline_return)
               ? trampoline_frame_at(frame->frame_pointer)
               : NULL;
}
#endif

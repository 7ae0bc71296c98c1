/* What the preload's core knows of the processor. */
#pragma once

#include "tagger/base/cpu.h"

#include <elf.h>
#include <errno.h>
#include <ucontext.h>

/* What a wrapper's frame pointer points at. The caller's stack begins right after it. */
struct wrapper_frame {
    uintptr_t frame_pointer;
    uintptr_t return_address;
};

/* For a wrapper, or a function always inlined into one. It lasts until the wrapper returns. */
#define WRAPPER_FRAME() ((const struct wrapper_frame *)__builtin_frame_address(0))

#define UNWIND_LIBRARY "libunwind-x86_64.so.8"
#define UNWIND_FUNCTION(name) "_Ux86_64_" name
#define UNWIND_FRAME_POINTER UNW_X86_64_RBP

/* Relocations that put a symbol's address in a slot. */
static inline bool cpu_is_import(uint32_t type) {
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

/* Whether the signal broke off a wait: the kernel then leaves EINTR as the result of a system call
 * whose return address, in RCX, is where the thread resumes. */
static inline bool cpu_was_waiting(const ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    return registers[REG_RAX] == -EINTR && registers[REG_RCX] == registers[REG_RIP];
}

void cpu_call_on_stack(void *argument, void (*function)(void *), void *stack_end);

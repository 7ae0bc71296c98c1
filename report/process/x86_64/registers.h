/* A stopped thread's registers. Include report/process/cpu.h, and never this. */
#pragma once

#include <stdint.h>
#include <sys/user.h>

typedef struct user_regs_struct registers;

#define REGISTER_ADDRESS(r) ((r)->rip)
#define REGISTER_STACK(r) ((r)->rsp)
#define REGISTER_THREAD(r) ((r)->fs_base)
/* The system call that it is in or has just left, or -1; and that call's result. */
#define REGISTER_CALL(r) ((r)->orig_rax)
#define REGISTER_RESULT(r) ((r)->rax)

/* Below the stack pointer, this much may be in use. */
enum { RED_ZONE_BYTES = 128 };

/* Does what the kernel would on the way back from a call that is to be restarted. */
static inline void registers_repeat_call(registers *r) {
    enum { RESTART_BY_BLOCK = 516, CALL_RESTART = 219, INSTRUCTION_BYTES = 2 };
    r->rax = -r->rax == RESTART_BY_BLOCK ? CALL_RESTART : r->orig_rax;
    r->rip -= INSTRUCTION_BYTES;
}

static inline uint64_t register_argument(const registers *r, unsigned index) {
    return (uint64_t[]){r->rdi, r->rsi, r->rdx, r->r10, r->r8, r->r9}[index];
}

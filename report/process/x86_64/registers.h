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

/* For report/process/transfers.h. From the top, the stack then has the red zone, the address to
 * return to, `room`, and this. */
struct transfer_frame {
    uint64_t moved, second, third, stack;
};

static const uint8_t transfer_code[] = {
    0x0f, 0x05,             /* syscall */
    0x48, 0x85, 0xc0,       /* test %rax, %rax */
    0x78, 0x04,             /* js over the next */
    0x48, 0x01, 0x04, 0x24, /* add %rax, (%rsp) */
    0x58, 0x5e, 0x5a, 0x5c, /* pop %rax, %rsi, %rdx and %rsp */
    0xc2, 0x80, 0x00,       /* ret $128 */
};

static inline uint64_t registers_room(const registers *r, uint64_t size) {
    return (r->rsp - RED_ZONE_BYTES - sizeof r->rip - size) & -sizeof r->rip;
}

/* Sends a thread that has just left a call to `code`, to make it again with two other arguments. */
static inline struct transfer_frame registers_go_on(registers *r, uint64_t code, uint64_t room,
                                                    uint64_t second, uint64_t third) {
    struct transfer_frame frame = {r->rax, r->rsi, r->rdx, r->rsp - RED_ZONE_BYTES - sizeof r->rip};
    r->rax = r->orig_rax;
    r->orig_rax = (uint64_t)-1;
    r->rsi = second;
    r->rdx = third;
    r->rip = code;
    r->rsp = room - sizeof frame;
    return frame;
}

#include "report/attach/courier.h"

#include <cpuid.h>
#include <sys/syscall.h>

#include "report/process/process.h"

/* It ends just below the red zone. The courier pops `home`, and returns over the rest. */
struct courier_frame {
    struct courier_orders orders;
    uint64_t saved_states; /* for xsave; 0 where there is only fxsave */
    uint64_t vectors;      /* the address, within the next member, where they are saved */
    uint8_t vector_room[4096];
    uint64_t home[17];
};

/* The assembly names each member by its offset. */
#define OFFSET(member, offset)                                                   \
    _Static_assert(offsetof(struct courier_frame, member) == (offset), #member); \
    __asm__(".set .L" #member ", " #offset)
OFFSET(orders.errno_location, 0);
OFFSET(orders.timed_lock, 8);
OFFSET(orders.unlock, 16);
OFFSET(orders.dlopen, 24);
OFFSET(orders.dlerror, 32);
OFFSET(orders.loader_lock, 40);
OFFSET(orders.lock_deadline, 48);
OFFSET(orders.dlopen_mode, 64);
OFFSET(orders.entry, 72);
OFFSET(orders.blocked_signals, 80);
OFFSET(orders.signals_before, 88);
OFFSET(orders.error, 96);
OFFSET(orders.pending_error_offset, 104);
OFFSET(orders.path, 112);
OFFSET(saved_states, 4208);
OFFSET(vectors, 4216);
OFFSET(home, 8320);

__asm__(".pushsection .rodata\n"
        ".macro set_signals how, new, old\n"
        "    mov $14, %eax\n" /* rt_sigprocmask */
        "    mov $\\how, %edi\n"
        "    lea \\new(%rbx), %rsi\n"
        "    lea \\old(%rbx), %rdx\n"
        "    mov $8, %r10d\n"
        "    syscall\n"
        ".endm\n"
        ".macro move_vectors wide, narrow\n"
        "    mov .Lvectors(%rbx), %rcx\n"
        "    mov .Lsaved_states(%rbx), %eax\n"
        "    xor %edx, %edx\n"
        "    test %eax, %eax\n"
        "    jz 8f\n"
        "    \\wide (%rcx)\n"
        "    jmp 9f\n"
        "8:  \\narrow (%rcx)\n"
        "9:\n"
        ".endm\n"
        ".macro swap_pending_error\n"
        "    mov .Lorders.pending_error_offset(%rbx), %rcx\n"
        "    jrcxz 7f\n"
        "    xchg %r15, (%r12, %rcx)\n"
        "7:\n"
        ".endm\n"
        "courier_start:\n"
        "    mov %rsp, %rbx\n"
        "    xor %r15d, %r15d\n"
        "    set_signals 0, .Lorders.blocked_signals, .Lorders.signals_before\n"
        "courier_begun:\n"
        "    move_vectors xsave64, fxsave64\n"
        "    cld\n"
        "    and $-16, %rsp\n"
        "    call *.Lorders.errno_location(%rbx)\n"
        "    mov %rax, %r12\n"
        "    mov (%rax), %r13d\n"
        "    cmpq $0, .Lorders.timed_lock(%rbx)\n"
        "    je 1f\n"
        "    mov .Lorders.loader_lock(%rbx), %rdi\n"
        "    lea .Lorders.lock_deadline(%rbx), %rsi\n"
        "    call *.Lorders.timed_lock(%rbx)\n"
        "    test %eax, %eax\n"
        "    jnz 5f\n"
        "1:  mov .Lorders.entry(%rbx), %r14\n"
        "    cmpb $0, .Lorders.path(%rbx)\n"
        "    je 3f\n"
        "    swap_pending_error\n"
        "    lea .Lorders.path(%rbx), %rdi\n"
        "    mov .Lorders.dlopen_mode(%rbx), %esi\n"
        "    call *.Lorders.dlopen(%rbx)\n"
        "    mov %rax, %rbp\n"
        "    test %rax, %rax\n"
        "    jnz 2f\n"
        "    inc %eax\n"
        "    cmpq $0, .Lorders.dlerror(%rbx)\n"
        "    je 6f\n"
        "    call *.Lorders.dlerror(%rbx)\n"
        "6:  mov %rax, .Lorders.error(%rbx)\n"
        "2:  swap_pending_error\n"
        "    test %rbp, %rbp\n"
        "    jz 4f\n"
        "    add (%rbp), %r14\n" /* a handle is a link_map, which begins with the load address */
        "3:  call *%r14\n"
        "4:  cmpq $0, .Lorders.timed_lock(%rbx)\n"
        "    je 5f\n"
        "    mov .Lorders.loader_lock(%rbx), %rdi\n"
        "    call *.Lorders.unlock(%rbx)\n"
        "5:  mov %r13d, (%r12)\n"
        "    move_vectors xrstor64, fxrstor64\n"
        "    set_signals 2, .Lorders.signals_before, .Lorders.blocked_signals\n"
        "courier_ended:\n"
        "    lea .Lhome(%rbx), %rsp\n"
        "    .irp name, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15\n"
        "    pop %\\name\n"
        "    .endr\n"
        "    popf\n"
        "    ret $128\n"
        "courier_end:\n"
        ".popsection\n");

extern __attribute__((visibility("hidden"))) const char courier_start[], courier_begun[],
    courier_ended[], courier_end[];

struct courier_code courier_code(void) {
    uintptr_t start = (uintptr_t)courier_start;
    return (struct courier_code){courier_start, (uintptr_t)courier_end - start,
                                 (uintptr_t)courier_begun - start,
                                 (uintptr_t)courier_ended - start};
}

/* The x87, SSE, AVX and AVX-512 registers. Neither libc nor heaptag touches any others. */
static uint64_t states_to_save(void) {
    unsigned a = 0, b = 0, c = 0, d = 0;
    __get_cpuid(1, &a, &b, &c, &d);
    return c & bit_OSXSAVE ? 0xe7 : 0;
}

/* As the kernel would have restarted it: the `syscall` instruction again, with its number. */
static registers restarted(registers r) {
    enum { RESTART_FIRST = 512, RESTART_BY_BLOCK = 516, SYSCALL_BYTES = 2 };
    long error = -(long)r.rax;
    if ((long)r.orig_rax < 0 || error < RESTART_FIRST || error > RESTART_BY_BLOCK) return r;
    r.rax = error == RESTART_BY_BLOCK ? SYS_restart_syscall : r.orig_rax;
    r.rip -= SYSCALL_BYTES;
    return r;
}

bool courier_prepare(int tid, const registers *stopped, const struct courier_orders *orders,
                     uint64_t code, registers *sent) {
    enum { XSAVE_ALIGNMENT = 64 };
    registers r = restarted(*stopped);
    uint64_t address = r.rsp - RED_ZONE_BYTES - sizeof(struct courier_frame);
    struct courier_frame frame = {
        .orders = *orders,
        .saved_states = states_to_save(),
        .vectors = (address + offsetof(struct courier_frame, vector_room) + XSAVE_ALIGNMENT) &
                   -(uint64_t)XSAVE_ALIGNMENT,
        .home = {r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.r8, r.r9, r.r10, r.r11, r.r12,
                 r.r13, r.r14, r.r15, r.eflags, r.rip},
    };
    *sent = *stopped;
    sent->rip = code;
    sent->rsp = address;
    sent->orig_rax = (uint64_t)-1;
    return process_write(tid, address, &frame, sizeof frame);
}

/* The preload's knowledge of x86-64. Include preload/cpu/cpu.h, and never this. */
#pragma once

#include "tagger/cpu/cpu.h"

#include <elf.h>
#include <errno.h>
#include <linux/futex.h>
#include <setjmp.h>
#include <sys/prctl.h>
#include <ucontext.h>

/* What a wrapper's frame pointer points at. The caller's stack begins right after it. */
struct wrapper_frame {
    uintptr_t frame_pointer;
    uintptr_t return_address;
};

/* For a wrapper, or a function always inlined into one. It lasts until the wrapper returns. */
#define WRAPPER_FRAME() ((const struct wrapper_frame *)__builtin_frame_address(0))

/* A word of the stack that a walk depended on. */
struct __attribute__((packed, aligned(4))) reading {
    int32_t offset; /* in bytes from the wrapper's frame */
    uintptr_t value;
};

/* The first reading that no longer holds; there must be one. None after it is tried. This is the
 * hottest loop of all, and the compiler spends half as many instructions again on it. */
ALWAYS_INLINE const struct reading *cpu_first_changed(const struct wrapper_frame *frame,
                                                      const struct reading *reading) {
    uintptr_t word;
    __asm__("1:\n"
            ".irp at, 0, 12, 24, 36\n"
            "movslq \\at(%0), %1\n"
            "mov (%2,%1), %1\n"
            "cmp \\at+4(%0), %1\n"
            "jne 2\\at\\()f\n"
            ".endr\n"
            "add $48, %0\n"
            "jmp 1b\n"
            "236: add $12, %0\n"
            "224: add $12, %0\n"
            "212: add $12, %0\n"
            "20:\n"
            : "+r"(reading), "=&r"(word)
            : "r"(frame)
            : "cc", "memory");
    return reading;
}

enum { TEXT_PIECE = 16 };

/* Whether all that cpu_same_text reads for a text of this length lies in the page of its start. */
static inline bool cpu_may_compare(const char *text, size_t length) {
    return page_of((uintptr_t)text) == page_of((uintptr_t)text + (length | (TEXT_PIECE - 1)));
}

/* strcmp without the call, against a text whose length is known. It reads whole pieces of both. */
ALWAYS_INLINE bool cpu_same_text(const char *text, const char *known, size_t length) {
    for (size_t at = 0;; at += TEXT_PIECE) {
        unsigned same;
        __asm__("movdqu %1, %%xmm0\n"
                "movdqu %2, %%xmm1\n"
                "pcmpeqb %%xmm1, %%xmm0\n"
                "pmovmskb %%xmm0, %0"
                : "=r"(same)
                : "m"(*(const char(*)[TEXT_PIECE])(text + at)),
                  "m"(*(const char(*)[TEXT_PIECE])(known + at))
                : "xmm0", "xmm1");
        unsigned matched = (unsigned)__builtin_ctz(~same);
        if (LIKELY(at + matched > length)) return true;
        if (matched < TEXT_PIECE) return false;
    }
}

enum { CALL_BYTES_MAX = 7 };

/* Whether the instruction that ends at this address may be a call. `target` gets what it calls, or
 * 0 if that is in a register or in memory. */
static inline bool cpu_follows_call(const uint8_t *end, uintptr_t *target) {
    *target = 0;
    for (int size = 2; size <= CALL_BYTES_MAX; size++) {
        unsigned operand = end[1 - size], mode = operand >> 6, base = operand & 7;
        if (end[-size] != 0xff || (operand >> 3 & 7) != 2) continue;
        bool indexed = mode != 3 && base == 4;
        if (indexed && size > 2) base = end[2 - size] & 7;
        if (size == 2 + indexed + (mode == 1 ? 1 : mode == 2 || (!mode && base == 5) ? 4 : 0))
            return true;
    }
    int32_t distance;
    __builtin_memcpy(&distance, end - sizeof distance, sizeof distance);
    if (end[-5] == 0xe8) *target = (uintptr_t)end + (uintptr_t)(intptr_t)distance;
    return end[-5] == 0xe8;
}

/* Whether code begins as an entry of the procedure linkage table does. */
static inline bool cpu_is_jump_through_slot(const uint8_t *code) {
    if (__builtin_memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0) code += 4; /* endbr64 */
    if (*code == 0xf2) code++;                                         /* bnd */
    return code[0] == 0xff && code[1] == 0x25;
}

/* Where one of the library's thread-local variables lies among them all. */
#define CPU_OFFSET_IN_STORAGE(variable)                            \
    __extension__({                                                \
        int64_t offset_;                                           \
        __asm__("movq $" #variable "@dtpoff, %0" : "=r"(offset_)); \
        offset_;                                                   \
    })

#define LOADER_NAME "ld-linux-x86-64"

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

/* Whether that wait was for one of libc's locks or a mutex, going by the futex call's arguments. */
static inline bool cpu_was_locking(const ucontext_t *context) {
    enum { CONTENDED = 2 };
    const greg_t *registers = context->uc_mcontext.gregs;
    return ((int)registers[REG_RSI] & FUTEX_CMD_MASK) == FUTEX_WAIT &&
           (int)registers[REG_RDX] == CONTENDED;
}

/* Whether a prctl takes the tick counter from the process. */
static inline bool cpu_forbids_ticks(int option, int argument) {
    return option == PR_SET_TSC && argument == PR_TSC_SIGSEGV;
}

/* A path that is there only if the processor has two kinds of core. */
#define SECOND_KIND_OF_CORE "/sys/bus/event_source/devices/cpu_atom"

ALWAYS_INLINE uint64_t cpu_ticks(void) {
    return __builtin_ia32_rdtsc();
}

struct tick_halves {
    uint32_t low, high;
};

ALWAYS_INLINE struct tick_halves cpu_tick_halves(void) {
    struct tick_halves ticks;
    __asm__ volatile("rdtsc" : "=a"(ticks.low), "=d"(ticks.high));
    return ticks;
}

/* The stack pointer that longjmp will restore. libc hides it with a guard word of the thread's. */
static inline uintptr_t cpu_jump_target(const struct __jmp_buf_tag *target) {
    uintptr_t hidden = (uintptr_t)target->__jmpbuf[6];
    uintptr_t guard;
    __asm__("mov %%fs:0x30, %0" : "=r"(guard));
    return (hidden >> 17 | hidden << 47) ^ guard;
}

/* copier.S. Never called: `heaptag leaks` sends a stopped thread there. */
INTERNAL void cpu_copy_process(void);

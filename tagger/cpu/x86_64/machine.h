/* The tagger's knowledge of x86-64. Include tagger/cpu/cpu.h, and never this. */
#pragma once

enum { PAGE_BYTES_MAX = 4096, CACHE_LINE = 64, ADDRESS_BITS = 47 };

ALWAYS_INLINE size_t cpu_page_bytes(void) {
    return PAGE_BYTES_MAX;
}

/* Where heaptag's memory goes: above what runtimes that pick their own addresses use, and below
 * executables. */
#define OWN_AREA_START UINT64_C(0x500000000000)
#define OWN_AREA_SIZE UINT64_C(0x050000000000)

/* The first version that glibc has for this processor; and those that it gave to what came in
 * releases 2.3.3 and 2.12, which on a younger processor are the first. */
#define GLIBC_FIRST "2.2.5"
#define GLIBC_2_3_3 "2.3.3"
#define GLIBC_2_12 "2.12"

/* The kernel's result: a negative errno on failure. */
ALWAYS_INLINE long cpu_system_call(long number, long a, long b, long c, long d, long e, long f) {
    register long fourth __asm__("r10") = d;
    register long fifth __asm__("r8") = e;
    register long sixth __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return number;
}

/* glibc's own note, in each thread's control block, that the process has made a second thread. */
ALWAYS_INLINE bool cpu_threads_were_made(void) {
    int made;
    __asm__ volatile("mov %%fs:0x18, %0" : "=r"(made));
    return made != 0;
}

/* No load before this is made after a load that follows it. The processor does that unasked. */
ALWAYS_INLINE void cpu_order_loads(void) {
    __asm__ volatile("" : : : "memory");
}

/* Of a value that is not 0. The compiler's own needs two more instructions to make it an index. */
ALWAYS_INLINE uint64_t cpu_highest_bit(uint64_t value) {
    __asm__("bsr %0, %0" : "+r"(value) : : "cc");
    return value;
}

/* For a counter with one writer and other readers: one instruction, where C's atomics take three.
 * True if it wrapped around. */
ALWAYS_INLINE bool counter_add(_Atomic uint64_t *counter, uint64_t by) {
    bool wrapped;
    __asm__ volatile("addq %2, %0" : "+m"(*counter), "=@ccc"(wrapped) : "er"(by));
    return wrapped;
}

typedef unsigned char byte_piece __attribute__((vector_size(16)));

/* A bit for each byte of a comparison of pieces, set where that holds. */
#define cpu_piece_bits(compared) \
    ((unsigned)__builtin_ia32_pmovmskb128((char __attribute__((vector_size(16))))(compared)))

/* These two are for a word that only one thread and its signal handlers write, so they need not
 * wait for earlier stores as C's atomics do. The first gives the value before. */
ALWAYS_INLINE uint64_t cpu_count_alone(_Atomic uint64_t *word) {
    uint64_t before = 1;
    __asm__ volatile("xadd %0, %1" : "+r"(before), "+m"(*word) : : "cc", "memory");
    return before;
}

ALWAYS_INLINE bool cpu_replace_alone(_Atomic uint64_t *word, uint64_t expected, uint64_t by) {
    bool replaced;
    __asm__ volatile("cmpxchg %3, %1"
                     : "=@ccz"(replaced), "+m"(*word), "+a"(expected)
                     : "r"(by)
                     : "memory");
    return replaced;
}

/* A count of blocks and their bytes. It is loaded and stored by one instruction, so neither a
 * reader nor SIGKILL can come between the halves. C has no such atomic, which is why the accessors
 * are hidden from the race detector. */
typedef int64_t amount __attribute__((vector_size(16)));
enum { BLOCKS, BYTES };

#define WHOLE_ACCESS static inline __attribute__((no_sanitize("thread")))

WHOLE_ACCESS amount amount_load(const amount *from) {
    return *(const volatile amount *)from;
}

/* Wraps around, since the figures of a damaged ledger may be anything. */
ALWAYS_INLINE amount amount_sum(amount left, amount right) {
    typedef uint64_t wrapping __attribute__((vector_size(16)));
    return (amount)((wrapping)left + (wrapping)right);
}

ALWAYS_INLINE amount amount_less(amount left, amount right) {
    return amount_sum(amount_sum(left, ~right), (amount){1, 1});
}

/* For a counter with one writer. */
WHOLE_ACCESS void amount_add(amount *to, amount change) {
    *(volatile amount *)to = *to + change;
}

/* Adds what a count that only grows has changed by. Code that may not use vector registers borrows
 * one. */
ALWAYS_INLINE void amount_add_change(amount *to, const amount *before, const amount *now) {
#ifdef __SSE2__
    amount_add(to, *now - *before);
#else
    if (LIKELY((*before)[BLOCKS] == (*now)[BLOCKS])) return;
    amount borrowed;
    __asm__("movups %%xmm0, %1\n"
            "movdqa %3, %%xmm0\n"
            "psubq %2, %%xmm0\n"
            "paddq %0, %%xmm0\n"
            "movdqa %%xmm0, %0\n"
            "movups %1, %%xmm0"
            : "+m"(*to), "=m"(borrowed)
            : "m"(*before), "m"(*now));
#endif
}

/* For a counter with many writers. */
WHOLE_ACCESS void amount_add_shared(amount *to, amount change) {
    amount seen = amount_load(to);
    int64_t blocks = seen[BLOCKS];
    int64_t bytes = seen[BYTES];
    bool swapped = false;
    do { /* NOLINT(bugprone-infinite-loop): the instruction sets it */
        __asm__ volatile("lock cmpxchg16b %1"
                         : "=@ccz"(swapped), "+m"(*to), "+a"(blocks), "+d"(bytes)
                         : "b"(blocks + change[BLOCKS]), "c"(bytes + change[BYTES]));
    } while (!swapped);
}

ALWAYS_INLINE uintptr_t cpu_thread_pointer(void) {
    uintptr_t pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

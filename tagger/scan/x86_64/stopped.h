/* A thread of x86-64, as a scan sees it. Include tagger/scan/cpu.h, and never this. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* glibc's descriptor of a thread lies at its thread pointer, with its static TLS below. It is at
 * least this large, and has the thread's id at this offset. */
enum { THREAD_DESCRIPTOR_BYTES = 2304, THREAD_TID_OFFSET = 0x2d0 };

/* The general registers, and the vector ones as far as AVX-512's. */
enum { THREAD_WORDS_MAX = 15 + 2688 / 8 };

/* What a scan for leaks needs of a thread. */
struct thread_state {
    uint64_t stack, thread_pointer;
    size_t red_zone; /* bytes below `stack` that may be in use */
    size_t word_count;
    uint64_t words[THREAD_WORDS_MAX]; /* its registers */
};

/* These two are for a thread that the caller traces and has stopped. The second makes a system call
 * that the stop broke off start again, unless a signal handler runs first. */
bool cpu_read_thread(int tid, struct thread_state *state);
void cpu_resume_wait(int tid);

/* All that the tagger knows of the processor. Another processor is a folder beside x86_64/ that
 * defines the same names, and a branch here. */
#pragma once

#include "tagger/cpu/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__)
#include "tagger/cpu/x86_64/machine.h"
#else
#error "heaptag does not run on this processor"
#endif

/* A debugger can unwind through it. The function has a floating-point state of its own, so it
 * springs no trap of the program's and sets no flag. */
void cpu_call_on_stack(void *argument, void (*function)(void *), void *stack_end);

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

/* Elsewhere the kernel chooses the size of a page, so this is no constant expression. An array or
 * an alignment uses PAGE_BYTES_MAX. */
#define PAGE_BYTES cpu_page_bytes()

static inline uintptr_t page_of(uintptr_t address) {
    return address & ~(PAGE_BYTES - 1);
}

static inline size_t whole_pages(size_t size) {
    return page_of(size + PAGE_BYTES - 1);
}

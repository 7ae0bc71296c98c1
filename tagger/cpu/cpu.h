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

/* Elsewhere the kernel chooses the size of a page, so this is no constant expression. An array or
 * an alignment uses PAGE_BYTES_MAX. */
#define PAGE_BYTES cpu_page_bytes()

static inline uintptr_t page_of(uintptr_t address) {
    return address & ~(PAGE_BYTES - 1);
}

static inline size_t whole_pages(size_t size) {
    return page_of(size + PAGE_BYTES - 1);
}

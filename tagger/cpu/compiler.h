/* What heaptag asks of the compiler, on any processor. */
#pragma once

#define ALWAYS_INLINE static inline __attribute__((always_inline))
/* A function that has all that it calls inside it, but for what is RARE or otherwise noinline. So
 * its usual way is one run of code, which matters where a system call has just emptied the
 * processor's caches. */
#define FLAT __attribute__((flatten, hot))
#define RARE __attribute__((noinline, cold))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* Keeps a value in its register, where the compiler would work it out again for each use. */
#define SETTLE(value) __asm__("" : "+r"(value))
/* Marks a variable that other files use, so that they reach it without the offset table. */
#define INTERNAL __attribute__((visibility("hidden")))

/* Marks a variable that keeps its value when a detach resets all others: whatever is needed by a
 * wrapper that the program may still call. */
#define LASTING __attribute__((section("lasting")))

/* Makes this file's `name` mean one version of a symbol of glibc's. */
#define GLIBC_VERSION(name, symbol, version) \
    __asm__(".symver " #name ", " #symbol "@GLIBC_" version)

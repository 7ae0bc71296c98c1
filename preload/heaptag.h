/* heaptag's optional API, for C and C++. There is nothing to link. Without the preload, or on a
 * system that heaptag doesn't run on, every call does nothing. Names are copied. */
#ifndef HEAPTAG_H
#define HEAPTAG_H

#if defined(__linux__) && defined(__x86_64__) && defined(__GNUC__)
/* Reads the library's function, or null, from the offset table. A plain weak declaration would be
 * settled as null at link time in a program that is not position-independent. */
#define HEAPTAG_FIND_(pointer, name)                                                    \
    __asm__(".weak " #name "\n\tmov{q " #name "@GOTPCREL(%%rip), %0| %0, [rip + " #name \
            "@GOTPCREL]}"                                                               \
            : "=r"(pointer))
#define HEAPTAG_LOCAL_(name) __asm__(#name "_inline")
#else
#define HEAPTAG_FIND_(pointer, name) ((pointer) = 0)
#define HEAPTAG_LOCAL_(name)
#endif

#ifdef HEAPTAG_LIBRARY
#define HEAPTAG_FUNCTION_(name, parameters, arguments) \
    __attribute__((visibility("default"))) void name parameters;
#else
#define HEAPTAG_FUNCTION_(name, parameters, arguments)           \
    static __inline__ void name parameters HEAPTAG_LOCAL_(name); \
    static __inline__ void name parameters {                     \
        void(*heaptag_target) parameters;                        \
        HEAPTAG_FIND_(heaptag_target, name);                     \
        if (heaptag_target) heaptag_target arguments;            \
    }
#endif

/* Counts this thread's allocations under `tag` until the matching pop. Tags nest, and the innermost
 * wins. A pop with no push does nothing. */
HEAPTAG_FUNCTION_(heaptag_push, (const char *tag), (tag))
HEAPTAG_FUNCTION_(heaptag_pop, (void), ())

/* Appends a snapshot, and its diff from the one before, to the trace. `label` may be null. */
HEAPTAG_FUNCTION_(heaptag_snapshot, (const char *label), (label))

#endif

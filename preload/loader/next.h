/* The allocator that the program would have had without heaptag. A function that it lacks is NULL
 * here, and its wrapper is withdrawn. */
#pragma once

#include "tagger/cpu/cpu.h"

#include <link.h>
#include <stddef.h>

/* FUNCTION(name, result, parameters) */
#define ALLOCATOR_FUNCTIONS(FUNCTION)                            \
    FUNCTION(malloc, void *, (size_t))                           \
    FUNCTION(free, void, (void *))                               \
    FUNCTION(calloc, void *, (size_t, size_t))                   \
    FUNCTION(realloc, void *, (void *, size_t))                  \
    FUNCTION(reallocarray, void *, (void *, size_t, size_t))     \
    FUNCTION(posix_memalign, int, (void **, size_t, size_t))     \
    FUNCTION(aligned_alloc, void *, (size_t, size_t))            \
    FUNCTION(memalign, void *, (size_t, size_t))                 \
    FUNCTION(valloc, void *, (size_t))                           \
    FUNCTION(pvalloc, void *, (size_t))                          \
    FUNCTION(free_sized, void, (void *, size_t))                 \
    FUNCTION(free_aligned_sized, void, (void *, size_t, size_t)) \
    FUNCTION(mallocx, void *, (size_t, int))                     \
    FUNCTION(rallocx, void *, (void *, size_t, int))             \
    FUNCTION(xallocx, size_t, (void *, size_t, size_t, int))     \
    FUNCTION(dallocx, void, (void *, int))                       \
    FUNCTION(sdallocx, void, (void *, size_t, int))

/* OPERATOR(mangled name, which argument after the first is an alignment). The other arguments are
 * sizes and references, which all travel as words, so one C signature passes any of them on. */
enum alignment_argument { UNALIGNED, SECOND };

#define NEW_OPERATORS(OPERATOR)                          \
    OPERATOR(_Znwm, UNALIGNED)                           \
    OPERATOR(_Znam, UNALIGNED)                           \
    OPERATOR(_ZnwmRKSt9nothrow_t, UNALIGNED)             \
    OPERATOR(_ZnamRKSt9nothrow_t, UNALIGNED)             \
    OPERATOR(_ZnwmSt11align_val_t, SECOND)               \
    OPERATOR(_ZnamSt11align_val_t, SECOND)               \
    OPERATOR(_ZnwmSt11align_val_tRKSt9nothrow_t, SECOND) \
    OPERATOR(_ZnamSt11align_val_tRKSt9nothrow_t, SECOND)

#define DELETE_OPERATORS(OPERATOR)                \
    OPERATOR(_ZdlPv)                              \
    OPERATOR(_ZdaPv)                              \
    OPERATOR(_ZdlPvm)                             \
    OPERATOR(_ZdaPvm)                             \
    OPERATOR(_ZdlPvRKSt9nothrow_t)                \
    OPERATOR(_ZdaPvRKSt9nothrow_t)                \
    OPERATOR(_ZdlPvSt11align_val_t)               \
    OPERATOR(_ZdaPvSt11align_val_t)               \
    OPERATOR(_ZdlPvmSt11align_val_t)              \
    OPERATOR(_ZdaPvmSt11align_val_t)              \
    OPERATOR(_ZdlPvSt11align_val_tRKSt9nothrow_t) \
    OPERATOR(_ZdaPvSt11align_val_tRKSt9nothrow_t)

struct next_operator {
    union {
        void *(*allocate)(size_t, uintptr_t, uintptr_t);
        void (*release)(void *, uintptr_t, uintptr_t);
        void *address;
    };
    bool direct; /* it is the allocator's own, which may not go through malloc and free */
};

#define NEXT_FUNCTION(name, result, parameters) result(*name) parameters; /* NOLINT */
#define NEXT_OPERATOR(name, ...) struct next_operator name;

struct next {
    ALLOCATOR_FUNCTIONS(NEXT_FUNCTION)
    NEW_OPERATORS(NEXT_OPERATOR)
    DELETE_OPERATORS(NEXT_OPERATOR)
    const struct link_map *module; /* that defines malloc */
    bool is_glibc;
    bool has_company; /* another allocator is counted too, so its own figures are not the heap's */
};

/* Filled in while the loader relocates this library, so before any wrapper can be called. */
extern INTERNAL struct next next;
void next_find(void);

/* Whether a wrapper passes the calls of this name on to this address. */
bool next_is(const char *name, const void *function);

/* For a function of the allocator's that has been patched: the wrappers are to call `original`. */
void next_avoid_patch(const void *function, const void *original);

/* The module whose malloc the program is bound to. */
const struct link_map *next_first_definer(void);

/* Whether that malloc never reaches ours. With the gate shut. */
bool next_is_bypassed(void);

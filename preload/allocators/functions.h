/* The functions that allocators offer, and what each does with its arguments. No malloc, no lock.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Sets of names. The standard ones include jemalloc's, which clash with nothing. */
enum vocabulary {
    NAMES_STANDARD = 1 << 0,
    NAMES_MIMALLOC = 1 << 1,
    NAMES_TCMALLOC = 1 << 2,
    NAMES_OPERATORS = 1 << 3, /* C++'s, which take no prefix */
};

enum action {
    ACTION_ALLOCATE,
    ACTION_NEW,       /* it may run a new_handler, or throw */
    ACTION_COPY_TEXT, /* into the buffer at `block`, if it takes one and is given one */
    ACTION_RESIZE,
    ACTION_RESIZE_OR_FREE,  /* the old block is gone even if it fails */
    ACTION_EXPAND,          /* in place; gives the block or NULL */
    ACTION_EXPAND_AT_LEAST, /* as xallocx */
    ACTION_FREE,
    ACTION_DESTROY_HEAP, /* frees all that a heap of mimalloc's holds */
    ACTION_OWN,          /* what it allocates and maps is the allocator's */
    ACTION_INNER,        /* a slow path, which only the functions above should reach */
};

struct allocator_function {
    const char *name; /* after the prefix */
    enum vocabulary vocabulary;
    enum action action;
    /* Which arguments these are, from 1; or 0. The bytes are `count` times `size`. */
    uint8_t block, count, size;
    bool by_reference; /* its first argument points at the block, and it gives 0 for success */
};

/* The function of this name in any of these vocabularies, or NULL. A name ends at a dot. */
const struct allocator_function *function_named(const char *name, unsigned vocabularies);

/* What stands for any function whose action is ACTION_INNER. */
extern const struct allocator_function inner_function;

static inline bool function_allocates(const struct allocator_function *function) {
    return function->action <= ACTION_RESIZE_OR_FREE;
}

static inline bool function_frees(const struct allocator_function *function) {
    return function->action >= ACTION_RESIZE && function->action <= ACTION_DESTROY_HEAP;
}

/* What .eh_frame says of a function: its bounds, which even a stripped file has, and at each
 * instruction where its caller's stack begins. libunwind answers only for loaded code, and libdw
 * allocates. No malloc and no lock; safe on damaged bytes. */
#pragma once

#include "tagger/elf/image.h"

enum { FRAME_BASE_UNKNOWN = -1, FRAME_RULES_SAVED = 8 };

/* The caller's stack begins at this DWARF register plus the offset. */
struct frame_base {
    int64_t base;
    int64_t offset;
};

struct eh_function {
    uint64_t start;
    uint64_t size;
    struct frame_base frame; /* at the address last given to eh_frame_advance */
    bool has_no_caller;      /* it starts a thread, or returns from a signal */

    struct span program;
    uint64_t reached;
    uint64_t code_unit;
    int64_t data_unit;
    uint64_t return_register;
    struct frame_base saved[FRAME_RULES_SAVED];
    unsigned saved_count;
};

/* Finds the function around an address, and advances to its start. */
bool eh_frame_find(const struct image *image, uint64_t address, struct eh_function *function);

/* Addresses must not go down. */
void eh_frame_advance(struct eh_function *function, uint64_t address);

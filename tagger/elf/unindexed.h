/* Unwind information that no .eh_frame_hdr lists: a file's .debug_frame, and its .eh_frame if the
 * linker made no index. No malloc and no lock; safe on damaged bytes. */
#pragma once

#include "tagger/base/region.h"
#include "tagger/elf/image.h"

struct unindexed {
    struct span sections[2]; /* .eh_frame and .debug_frame */
    uint64_t eh_frame_address;
    struct region index;
    size_t count;
};

/* The image's bytes must stay mapped until unindexed_close. False if it has no such entries. */
bool unindexed_open(struct unindexed *tables, const struct image *image, bool with_eh_frame);
void unindexed_close(struct unindexed *tables);

/* One function's entry and the common entry that it needs, in the plainest form of .eh_frame. */
struct lone_entry {
    uint64_t start, size; /* as loaded */
    uint32_t offset;      /* of the function's entry in `bytes` */
    _Alignas(8) uint8_t bytes[64 << 10];
};

/* For the function around a loaded address, in a module that was moved by `bias`. */
bool unindexed_find(const struct unindexed *tables, uint64_t address, uint64_t bias,
                    struct lone_entry *entry);

/* The live blocks of a picture, in order of address, and which of them a word points into. */
#pragma once

#include "tagger/scan/picture.h"

enum { NO_BLOCK = UINT32_MAX };

struct block_facts {
    uint64_t size : 40;
    uint64_t cell : 24; /* 0 if it was inherited */
};

/* Blocks that lie close together. For each stretch of 1 << shift bytes, its table has the last
 * block that starts at or before the stretch's start. */
struct cluster {
    uint64_t start, end;
    size_t table;
    unsigned shift;
};

struct blocks {
    LIST(struct { uint64_t start; }) places;
    LIST(struct block_facts) facts;
    LIST(struct cluster) clusters;
    index_list tables;
    uint64_t lowest, highest;
    index_list overlapped; /* those in which the next one starts */
    uint32_t sample_bytes;
};

/* From the process's block map. False when memory is short. */
bool blocks_load(struct blocks *blocks, struct picture *picture);

/* Leaves only `facts`. */
void blocks_forget_places(struct blocks *blocks);

static inline uint64_t block_start(const struct blocks *blocks, size_t block) {
    return blocks->places.rows[block].start;
}

static inline uint64_t block_end(const struct blocks *blocks, size_t block) {
    return block_start(blocks, block) + blocks->facts.rows[block].size;
}

/* What it adds to the live heap. */
amount block_amount(const struct blocks *blocks, size_t block);

/* The block that has this address, or that is empty and starts there; or NO_BLOCK. */
uint32_t blocks_find(const struct blocks *blocks, uint64_t address);

/* The same for a word that may be a pointer, with or without a tag in its high bits. A tag is not
 * believed over the lowest 4 GB, where small numbers would match. */
ALWAYS_INLINE uint32_t blocks_pointed_at(const struct blocks *blocks, uint64_t word) {
    uint64_t address = word & ((UINT64_C(1) << ADDRESS_BITS) - 1);
    if (address < blocks->lowest || address > blocks->highest) return NO_BLOCK;
    return address == word || address >> 32 ? blocks_find(blocks, address) : NO_BLOCK;
}

/* The live blocks of a picture, in order of address, and which of them a word points into. */
#pragma once

#include "tagger/scan/picture.h"

enum { NO_BLOCK = UINT32_MAX };
enum { BLOCK_HEADER_BYTES = 64, INNER_WORDS_MAX = 1 << 20 };

struct block_facts {
    uint64_t size : 39;
    uint64_t vouched : 1; /* some word that points into it can hardly be a number or text */
    uint64_t cell : 24;   /* 0 if it was inherited */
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
    index_list overlapped;  /* those in which the next one starts */
    index_list inner_words; /* those that point deep into a block for which none had vouched */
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

/* A pointer may have a tag in its high bits. */
ALWAYS_INLINE uint64_t address_in(uint64_t word) {
    return word & ((UINT64_C(1) << ADDRESS_BITS) - 1);
}

/* The three steps of blocks_pointed_at, for a caller that overlaps their waits for memory. A tag is
 * not believed over the lowest 4 GB, where small numbers would match. A stretch is a place in a
 * cluster's table, or NULL. */
ALWAYS_INLINE bool blocks_may_have(const struct blocks *blocks, uint64_t word) {
    uint64_t address = address_in(word);
    return address >= blocks->lowest && address <= blocks->highest &&
           (address == word || address >> 32);
}
const uint32_t *blocks_stretch_of(const struct blocks *blocks, uint64_t word);
uint32_t blocks_find(const struct blocks *blocks, const uint32_t *stretch, uint64_t word);

/* The heap of an executable that isn't position-independent lies in the lowest 4 GB, where numbers
 * and short texts land inside any large block, and tables of flags even at its start. True pointers
 * are mostly aligned, near a block's start, and not `constant`: in a module's read-only data. Such
 * a word still holds its block; it only can't vouch for it. */
ALWAYS_INLINE bool may_be_number(const struct blocks *blocks, uint32_t block, uint64_t word,
                                 bool constant) {
    return !(word >> 32) && (constant || word % sizeof word ||
                             word - block_start(blocks, block) > BLOCK_HEADER_BYTES);
}

ALWAYS_INLINE void blocks_vouch(struct blocks *blocks, uint32_t block, uint64_t word,
                                bool constant) {
    struct block_facts *facts = &blocks->facts.rows[block];
    if (!may_be_number(blocks, block, word, constant))
        facts->vouched = true;
    else if (!facts->vouched && !constant && word % sizeof word == 0 &&
             blocks->inner_words.count < INNER_WORDS_MAX)
        (void)list_push(&blocks->inner_words, (uint32_t)word);
}

/* Once every word has been seen. A block may have its header at its end, as SQLite's pages do. A
 * number hardly lands on the very word that points back at the block's start. */
void blocks_vouch_for_trailers(struct blocks *blocks, struct picture *picture);

/* The block that a word points into, or that is empty and starts there; or NO_BLOCK. */
ALWAYS_INLINE uint32_t blocks_pointed_at_by(struct blocks *blocks, uint64_t word, bool constant) {
    if (!blocks_may_have(blocks, word)) return NO_BLOCK;
    uint32_t block = blocks_find(blocks, blocks_stretch_of(blocks, word), word);
    if (block != NO_BLOCK) blocks_vouch(blocks, block, word, constant);
    return block;
}

ALWAYS_INLINE uint32_t blocks_pointed_at(struct blocks *blocks, uint64_t word) {
    return blocks_pointed_at_by(blocks, word, false);
}

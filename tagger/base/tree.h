/* Interning with no lock and no table to resize: records hang in a binary tree, where the bits of a
 * key's hash choose the way down. Records are numbered from 1, and never move or leave. */
#pragma once

#include "tagger/base/atomic.h"
#include "tagger/cpu/cpu.h"

typedef _Atomic uint32_t tree_link;

struct tree_records {
    uint64_t (*key_of)(void *context, uint32_t id);
    tree_link *(*branches_of)(void *context, uint32_t id); /* two links */
    uint32_t (*make)(void *context, uint64_t key);         /* 0 without room; NULL to only look */
};

/* Each spreads a key into the high bits. */
ALWAYS_INLINE uint32_t hash_half(uint32_t key) {
    return key * 0x9e3779b1U;
}

ALWAYS_INLINE uint64_t hash_word(uint64_t key) {
    return key * UINT64_C(0x9e3779b97f4a7c15);
}

/* A digest stands for a sequence of words, or of pairs, and starts at 0. With 64 bits, the chance
 * that any two of a million are the same is about 1 in 40 million. */
ALWAYS_INLINE uint64_t digest_add_pair(uint64_t digest, uint64_t first, uint64_t second) {
    unsigned __int128 product = (unsigned __int128)(digest ^ first ^ UINT64_C(0x9e3779b97f4a7c15)) *
                                (second ^ UINT64_C(0xc6a4a7935bd1e995));
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

ALWAYS_INLINE uint64_t digest_add(uint64_t digest, uint64_t word) {
    return digest_add_pair(digest, word, 0);
}

/* The record with this key, made if need be; or 0. When two threads make it at once, one record is
 * left unused. */
ALWAYS_INLINE uint32_t tree_intern(tree_link *link, uint64_t key, struct tree_records records,
                                   void *context) {
    uint32_t made = 0;
    for (uint64_t way = hash_word(key);; way <<= 1) {
        uint32_t id = LOAD_ACQUIRE(*link);
        if (!id) {
            if (!made && records.make) made = records.make(context, key);
            if (!made || atomic_compare_exchange_strong(link, &id, made)) return made;
        }
        if (records.key_of(context, id) == key) return id;
        link = &records.branches_of(context, id)[way >> 63];
    }
}

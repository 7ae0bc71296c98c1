/* Finding an allocation's cell without walking its stack.
 *
 * A walk is decided by where it starts and by the words that it reads. A memo lists those words for
 * one earlier walk: if they all still hold, the stack is the same. They are checked in the walk's
 * order, so a memo reads nothing that a walk would not, but the loads don't wait for each other.
 * Where a word differs, that word and its new value are the key of another memo, which goes on from
 * there.
 *
 * Where only callers are wanted, most walks would go the same from any depth of the stack. Their
 * memos have no frame in their keys, so one serves all depths.
 *
 * A memo makes no system call, so it lists only words that are sure to be mapped still.
 *
 * Memos belong to one thread. When their room is full they are all forgotten. No lock, no malloc.
 */
#pragma once

#include "preload/unwind/walk.h"
#include "tagger/heap/stacks.h"

struct memo_key {
    uintptr_t where; /* the wrapper's frame, or 0; or the reading, in another memo, that differed */
    uintptr_t value; /* the return address; or what was found in place of that reading */
    uint64_t context;
};

struct memo {
    struct memo_key key;
    struct memo *next;         /* in its bucket */
    uintptr_t result;          /* such as a cell */
    struct reading readings[]; /* the last one, at READING_END, never holds */
};

struct memo_room {
    _Alignas(CACHE_LINE) char bytes[32 << 10];
};

struct memos {
    struct memo **buckets; /* at the start of the room */
    uintptr_t frame_mask;  /* 0 if keys are first tried without their frame */
    unsigned shift;
    size_t size;
    size_t used;
};

void memos_open(struct memos *memos, struct memo_room *first_room, bool callers_only);
void memos_close(struct memos *memos);
void memos_forget(struct memos *memos);

/* The bytes that all threads' memos have beyond their first rooms. */
size_t memos_extra_bytes(void);

/* Remembers the walk that `walker` has just made, after a search that failed at `key`. The low half
 * of a result is never 0. */
void memos_add(struct memos *memos, const struct memo_key *key, const struct wrapper_frame *frame,
               const struct walker *walker, uintptr_t result);

/* Remembers a result that depends on its key alone, for memos_lookup. */
void memos_put(struct memos *memos, const struct memo_key *key, uintptr_t result);

/* The key to search by first. */
ALWAYS_INLINE struct memo_key memos_key(const struct memos *memos,
                                        const struct wrapper_frame *frame, uint64_t context) {
    return (struct memo_key){(uintptr_t)frame & memos->frame_mask, frame->return_address, context};
}

ALWAYS_INLINE struct memo **memos_bucket(const struct memos *memos, struct memo_key key) {
    return &memos->buckets[hash_word((key.where << 17) + key.value + key.context) >> memos->shift];
}

/* The memo with this key, or NULL. */
ALWAYS_INLINE const struct memo *memos_lookup(const struct memos *memos,
                                              const struct memo_key *key) {
    for (const struct memo *memo = *memos_bucket(memos, *key);; memo = memo->next)
        if (UNLIKELY(!memo) ||
            LIKELY(memo->key.where == key->where && memo->key.value == key->value &&
                   memo->key.context == key->context))
            return memo;
}

/* The result; or 0, with `key` where the search failed. */
ALWAYS_INLINE uintptr_t memos_find(const struct memos *memos, const struct wrapper_frame *frame,
                                   struct memo_key *key) {
    for (;;) {
        const struct memo *memo = memos_lookup(memos, key);
        if (UNLIKELY(!memo)) return 0;
        const struct reading *reading = cpu_first_changed(frame, memo->readings);
        if (LIKELY(reading->offset == READING_END)) {
            if (!(uint32_t)memo->result) __builtin_unreachable();
            return memo->result;
        }
        key->where = (uintptr_t)reading;
        key->value = *(const uintptr_t *)((const char *)frame + reading->offset);
    }
}

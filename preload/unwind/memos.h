/* Finding an allocation's cell without walking its stack.
 *
 * A walk is decided by where it starts and by the words that it reads. A memo lists those words for
 * one earlier walk: if they all still hold, the stack is the same. They are checked in the walk's
 * order, so a memo reads nothing that a walk would not, but the loads don't wait for each other.
 * Where a word differs, that word and its new value are the key of another memo, which goes on from
 * there.
 *
 * A memo makes no system call, so it lists only words that are sure to be mapped still.
 *
 * Memos belong to one thread. When their room is full they are all forgotten. No lock, no malloc.
 */
#pragma once

#include "preload/unwind/walk.h"
#include "tagger/heap/stacks.h"

struct memo_key {
    uintptr_t where; /* the wrapper's frame; or the reading, in another memo, that differed */
    uintptr_t value; /* the return address; or what was found in place of that reading */
    uint64_t context;
};

struct memo {
    struct memo_key key;
    struct memo *next; /* in its bucket */
    /* The last one reads memo_end, so it never holds. Its value is the result, such as a cell. */
    struct reading readings[];
};

struct memo_room {
    _Alignas(CACHE_LINE) char bytes[32 << 10];
};

struct memos {
    struct memo **buckets; /* at the start of the room */
    unsigned shift;
    size_t size;
    size_t used;
};

extern INTERNAL const uintptr_t memo_end;

void memos_open(struct memos *memos, struct memo_room *first_room);
void memos_close(struct memos *memos);
void memos_forget(struct memos *memos);

/* The bytes that all threads' memos have beyond their first rooms. */
size_t memos_extra_bytes(void);

/* Remembers the walk that `walker` has just made, after a search that failed at `key`. The low half
 * of a result is never 0. */
void memos_add(struct memos *memos, const struct memo_key *key, const struct wrapper_frame *frame,
               const struct walker *walker, uintptr_t result);

/* Remembers a result that holds for this key as long as the readings do. */
void memos_put(struct memos *memos, const struct memo_key *key, const struct reading *readings,
               size_t count, uintptr_t result);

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
ALWAYS_INLINE uintptr_t memos_find(const struct memos *memos, struct memo_key *key) {
    for (;;) {
        const struct memo *memo = memos_lookup(memos, key);
        if (UNLIKELY(!memo)) return 0;
        const struct reading *reading = cpu_first_changed(memo->readings);
        if (LIKELY(reading->where == &memo_end)) {
            if (!(uint32_t)reading->value) __builtin_unreachable();
            return reading->value;
        }
        key->where = (uintptr_t)reading;
        key->value = *reading->where;
    }
}

#include "preload/unwind/memos.h"

#include "tagger/base/os.h"

#include <string.h>

enum {
    BYTES_PER_BUCKET = 128,
    ROOM_MAX = 4 << 20,
    ALL_ROOMS_MAX = 16 << 20, /* beyond each thread's first */
};

_Static_assert(sizeof(struct memo_room) * 7 / 8 > (READINGS_MAX + 4) * sizeof(struct reading),
               "the deepest stack fits in an empty room");

static _Atomic size_t extra_bytes;

static size_t bucket_bytes(const struct memos *memos) {
    return memos->size / BYTES_PER_BUCKET * sizeof(struct memo *);
}

static void move_in(struct memos *memos, void *room, size_t size) {
    memos->buckets = room;
    memos->size = size;
    memos->shift = (unsigned)__builtin_clzl(size / BYTES_PER_BUCKET) + 1;
    memos_forget(memos);
}

void memos_open(struct memos *memos, struct memo_room *first_room, bool callers_only) {
    memos->frame_mask = callers_only ? 0 : UINTPTR_MAX;
    move_in(memos, first_room, sizeof *first_room);
}

void memos_close(struct memos *memos) {
    if (memos->size == sizeof(struct memo_room)) return;
    os_unmap(memos->buckets, memos->size);
    extra_bytes -= memos->size;
}

void memos_forget(struct memos *memos) {
    memset(memos->buckets, 0, bucket_bytes(memos));
    memos->used = bucket_bytes(memos);
}

size_t memos_extra_bytes(void) {
    return extra_bytes;
}

static void make_room(struct memos *memos) {
    size_t size = 2 * memos->size;
    void *room = size <= ROOM_MAX && extra_bytes + size <= ALL_ROOMS_MAX ? os_map(size) : NULL;
    if (!room) {
        memos_forget(memos);
        return;
    }
    extra_bytes += size;
    memos_close(memos);
    move_in(memos, room, size);
}

/* NULL if room had to be made, since the key may then name a reading that has gone. */
static struct memo *new_memo(struct memos *memos, const struct memo_key *key, size_t readings,
                             uintptr_t result) {
    size_t size = sizeof(struct memo) + readings * sizeof(struct reading);
    size += -size % _Alignof(struct memo);
    if (memos->used + size > memos->size) {
        make_room(memos);
        return NULL;
    }
    struct memo *memo = (struct memo *)((char *)memos->buckets + memos->used);
    struct memo **bucket = memos_bucket(memos, *key);
    memos->used += size;
    *memo = (struct memo){*key, *bucket, result};
    *bucket = memo;
    return memo;
}

void memos_add(struct memos *memos, const struct memo_key *key, const struct wrapper_frame *frame,
               const struct walker *walker, uintptr_t result) {
    if (!walker_readings_last(walker)) return;
    const struct reading *first = walker->readings;
    const struct reading *end = first + walker->reading_count;
    if (key->where && key->where != (uintptr_t)frame) {
        /* The memos before this one have checked all up to the word that differed. */
        int32_t differed = ((const struct reading *)key->where)->offset;
        while (first < end && first->offset != differed) first++;
        if (first++ == end) return;
    }
    size_t count = (size_t)(end - first);
    struct memo *memo = new_memo(memos, key, count + 1, result);
    if (!memo) return;
    memcpy(memo->readings, first, count * sizeof *first);
    memo->readings[count] = (struct reading){READING_END, ~frame->return_address};
}

void memos_put(struct memos *memos, const struct memo_key *key, uintptr_t result) {
    new_memo(memos, key, 0, result);
}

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

const uintptr_t memo_end = 0;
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

void memos_open(struct memos *memos, struct memo_room *first_room) {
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

void memos_add(struct memos *memos, const struct memo_key *key, const struct wrapper_frame *frame,
               const struct walker *walker, uintptr_t result) {
    if (!walker_readings_last(walker, frame)) return;
    const struct reading *first = walker->readings;
    const struct reading *end = first + walker->reading_count;
    if (key->where != (uintptr_t)frame) {
        /* The memos before this one have checked all up to the word that differed. */
        const uintptr_t *differed = ((const struct reading *)key->where)->where;
        while (first < end && first->where != differed) first++;
        if (first++ == end) return;
    }
    memos_put(memos, key, first, (size_t)(end - first), result);
}

void memos_put(struct memos *memos, const struct memo_key *key, const struct reading *readings,
               size_t count, uintptr_t result) {
    size_t size = sizeof(struct memo) + (count + 1) * sizeof(struct reading);
    if (memos->used + size > memos->size) {
        make_room(memos);
        return;
    }
    struct memo *memo = (struct memo *)((char *)memos->buckets + memos->used);
    struct memo **bucket = memos_bucket(memos, *key);
    memos->used += size;
    memo->key = *key;
    memo->next = *bucket;
    if (count) memcpy(memo->readings, readings, count * sizeof *readings);
    memo->readings[count] = (struct reading){&memo_end, result};
    *bucket = memo;
}

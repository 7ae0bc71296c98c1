/* From what a survey found to parts that sum to the resident set. */
#include <string.h>

#include "report/answers/memory.h"

/* glibc gives a block a mapping of its own only from this size up. */
enum { LARGE_BLOCK_BYTES = 128 << 10 };

const struct rss_part_name rss_part_names[RSS_PART_COUNT] = {
    [RSS_HEAP] = {"heap_bytes", "heap"},
    [RSS_ALLOCATOR] = {"allocator_bytes", "allocator overhead and free lists"},
    [RSS_MAPPINGS] = {"mappings_bytes", "mappings"},
    [RSS_STACKS] = {"stacks_bytes", "stacks"},
    [RSS_FILES] = {"files_bytes", "files"},
    [RSS_OWN] = {"own_bytes", "heaptag"},
    [RSS_UNEXPLAINED] = {"unexplained_bytes", "unexplained"},
};

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* Takes as much as is wanted and there is from the unexplained rest. */
static int64_t take(struct rss_account *account, int64_t wanted) {
    int64_t taken = least(sane_figure(wanted), account->parts[RSS_UNEXPLAINED]);
    account->parts[RSS_UNEXPLAINED] -= taken;
    return taken;
}

/* The most that glibc can have in mappings of single blocks, which a survey can't tell from other
 * anonymous memory. `found` is what the survey did find of the allocator's. */
static int64_t large_block_room(const struct trace *trace, const struct snapshot *snapshot,
                                int64_t asked, int64_t found) {
    double ever = (double)snapshot->inherited.live_bytes;
    array_each (size, &snapshot->sizes)
        if (size->up_to_bytes >= LARGE_BLOCK_BYTES)
            ever += (double)size->up_to_bytes * (double)size->allocs;
    int64_t room = ever < (double)asked ? (int64_t)ever : asked;
    /* Each block is rounded up by a page at most. */
    room += room / (LARGE_BLOCK_BYTES / least(trace->header.page_bytes, LARGE_BLOCK_BYTES));
    int64_t held = snapshot->allocator_held_bytes;
    return held ? least(room, held - found) : room;
}

struct rss_account rss_account_at(const struct trace *trace, const struct snapshot *snapshot) {
    const struct survey *survey = &snapshot->survey;
    struct rss_account account = {.rss_bytes = survey->rss_bytes,
                                  .parts[RSS_UNEXPLAINED] = survey->rss_bytes,
                                  .time_us = survey->time_us,
                                  .measured = survey->made && survey->rss_bytes,
                                  .estimated = survey->estimated,
                                  .earlier = survey->earlier};
    if (!account.measured) return account;

    /* The surest come first, since the figures were not all read at one instant. */
    account.parts[RSS_FILES] = take(&account, survey->files_bytes);
    account.parts[RSS_OWN] = take(&account, survey->own_bytes);
    account.parts[RSS_STACKS] = take(&account, survey->stacks_bytes);
    int64_t allocator = take(&account, survey->allocator_bytes);
    account.parts[RSS_MAPPINGS] = take(&account, survey->mapped_bytes);

    int64_t asked = survey->live_bytes + snapshot->inherited.live_bytes;
    if (strcmp(trace->header.allocator, "libc") == 0)
        allocator += take(&account, large_block_room(trace, snapshot, asked, allocator));
    account.parts[RSS_HEAP] = least(asked, allocator);
    account.parts[RSS_ALLOCATOR] = allocator - account.parts[RSS_HEAP];
    account.heap_not_resident_bytes =
        sane_figure(asked - allocator - account.parts[RSS_UNEXPLAINED]);
    return account;
}

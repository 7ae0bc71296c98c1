/* From what a survey found to parts that sum to the resident set. */
#include <string.h>

#include "report/memory/figures.h"
#include "report/memory/memory.h"
#include "tagger/cpu/cpu.h"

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

/* The most that glibc can have in mappings of single blocks, which look like any other. */
static int64_t large_block_room(const json_t *line, int64_t asked, int64_t found) {
    const json_t *sizes = json_object_get(line, "sizes");
    double ever = (double)figure_at(json_object_get(line, "inherited"), "live_bytes");
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        const json_t *row = json_array_get(sizes, i);
        int64_t size = figure_at(row, "up_to_bytes");
        if (size >= LARGE_BLOCK_BYTES) ever += (double)size * (double)figure_at(row, "allocs");
    }
    int64_t room = ever < (double)asked ? (int64_t)ever : asked;
    room +=
        room / (LARGE_BLOCK_BYTES / (int64_t)PAGE_BYTES); /* each is rounded up by a page at most */
    int64_t held = figure_at(json_object_get(line, "allocator"), "held_bytes");
    return held ? least(room, held - found) : room;
}

struct rss_account rss_account_at(const struct trace *trace, const struct snapshot *snapshot) {
    const json_t *line = snapshot->line;
    const json_t *found = json_object_get(line, "resident");
    bool earlier = figure_at(found, "rss_bytes") > 0;
    struct rss_account account = {.rss_bytes = figure_at(earlier ? found : line, "rss_bytes"),
                                  .time_us = figure_at(earlier ? found : line, "time_us"),
                                  .estimated = json_is_true(json_object_get(found, "estimated")),
                                  .earlier = earlier};
    account.parts[RSS_UNEXPLAINED] = account.rss_bytes;
    account.measured = found && account.rss_bytes;
    if (!account.measured) return account;

    /* The surest come first, since the figures were not all read at one instant. */
    account.parts[RSS_FILES] = take(&account, integer_at(found, "files_bytes"));
    account.parts[RSS_OWN] = take(&account, integer_at(found, "own_bytes"));
    account.parts[RSS_STACKS] = take(&account, integer_at(found, "stacks_bytes"));
    int64_t allocator = take(&account, integer_at(found, "allocator_bytes"));
    account.parts[RSS_MAPPINGS] = take(&account, integer_at(found, "mapped_bytes"));

    int64_t asked = figure_at(earlier ? found : line, "live_bytes") +
                    figure_at(json_object_get(line, "inherited"), "live_bytes");
    if (strcmp(trace->header.allocator, "libc") == 0)
        allocator += take(&account, large_block_room(line, asked, allocator));
    account.parts[RSS_HEAP] = least(asked, allocator);
    account.parts[RSS_ALLOCATOR] = allocator - account.parts[RSS_HEAP];
    account.heap_not_resident_bytes =
        sane_figure(asked - allocator - account.parts[RSS_UNEXPLAINED]);
    return account;
}

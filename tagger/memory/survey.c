#include "tagger/memory/survey.h"

#include "tagger/base/os.h"
#include "tagger/memory/areas.h"
#include "tagger/memory/mappings.h"
#include "tagger/memory/spans.h"

#include <string.h>

enum {
    AREAS_INSIDE = 6000, /* of the kernel's list, while the program waits */
    AREAS_MAX = 1 << 20,
    ARENA_BYTES = 64 << 20,       /* glibc aligns a thread's arena to this */
    GUARD_BYTES_MAX = 64 << 10,   /* below a thread's stack */
    LIBRARY_DATA_MAX = 256 << 10, /* anything larger may have merged with a large block */
};

/* An area, and what has been made of it. */
struct judged_area {
    struct area area;
    bool guard; /* small and closed, and not the unused end of an arena */
    bool of_heaptag;
    enum span_use use;
};

struct walk {
    const struct ledger_view *view;
    struct spans spans;
    struct judged_area previous;
    uint64_t arena_end; /* where `previous` is an arena if the next area shows so; else 0 */
    uint64_t executable_inode;
};

struct resident survey_totals(int statm) {
    char text[128] = "";
    OS_CALL(SYS_pread64, statm, text, sizeof text - 1, 0);
    const char *at = text;
    proc_take_number(&at, 10);
    struct resident resident = {.rss_bytes = (int64_t)(proc_take_number(&at, 10) * PAGE_BYTES)};
    resident.files_bytes = (int64_t)(proc_take_number(&at, 10) * PAGE_BYTES);
    return resident;
}

/* The figure on the line of a /proc file that starts with `key`, or 0. */
static int64_t bytes_after(const char *text, const char *key) {
    const char *at = strstr(text, key);
    if (!at) return 0;
    at += strcspn(at, "0123456789");
    return (int64_t)proc_take_number(&at, 10) << 10;
}

/* The kernel's count of resident shared memory, which includes a ledger on a tmpfs. */
static int64_t shared_memory_bytes(int status) {
    char text[8192] = "";
    OS_CALL(SYS_pread64, status, text, sizeof text - 1, 0);
    return bytes_after(text, "\nRssShmem:");
}

/* Before Linux 5.3 there is no Pss_File, and all of the files are taken to be shared. */
struct sharing survey_sharing(int rollup) {
    char text[2048] = "";
    OS_CALL(SYS_pread64, rollup, text, sizeof text - 1, 0);
    int64_t files = bytes_after(text, "\nRss:") - bytes_after(text, "\nAnonymous:");
    return (struct sharing){.pss_bytes = bytes_after(text, "\nPss:"),
                            .files_bytes = files - bytes_after(text, "\nPss_File:") -
                                           bytes_after(text, "\nPss_Shmem:")};
}

static bool is_shared_memory(const struct area *area) {
    static const char *const prefixes[] = {"/dev/zero", "/dev/shm/", "/SYSV",
                                           "/memfd:", "[anon_shmem:"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(area->name, prefixes[i], strlen(prefixes[i])) == 0) return true;
    return false;
}

/* The kernel names few anonymous areas, so the rest are known by where they lie. */
static enum span_use use_of(const struct walk *walk, const struct area *area) {
    if (area_is_own(area)) return area->inode ? SPAN_LEDGER : SPAN_OWN;
    if (area->inode || !area->writable) return SPAN_UNKNOWN;
    if (strcmp(area->name, "[heap]") == 0) return SPAN_ALLOCATOR;
    if (strcmp(area->name, "[stack]") == 0) return SPAN_STACK;
    const struct area *previous = &walk->previous.area;
    bool adjoins = previous->end == area->start;
    if (adjoins && walk->previous.guard) return SPAN_STACK;
    if (spans_is_guard(&walk->spans, area->start)) return SPAN_STACKS;
    if (area->start > OWN_AREA_START && area->start % ARENA_BYTES == 0) return SPAN_ALLOCATOR;
    if (!adjoins || !previous->inode || !previous->writable) return SPAN_UNKNOWN;
    if (walk->previous.of_heaptag) return SPAN_OWN;
    bool small = area->end - area->start <= LIBRARY_DATA_MAX;
    return previous->inode == walk->executable_inode || small ? SPAN_DATA : SPAN_UNKNOWN;
}

/* Any large mapping may happen to be aligned as an arena is, but the unused rest of an arena lies
 * closed above it. */
static void settle_arena(struct walk *walk, const struct area *next) {
    const struct area *arena = &walk->previous.area;
    if (next->start == arena->end && next->closed && !next->inode &&
        next->end / ARENA_BYTES > next->start / ARENA_BYTES)
        spans_add(&walk->spans, arena->start, walk->arena_end, SPAN_ALLOCATOR);
    else
        walk->previous.use = SPAN_UNKNOWN;
    walk->arena_end = 0;
}

/* Ranges that the ledger knows are left out here, since add_ranges counts them by their owner. */
static void add_area(void *context, struct area area) {
    struct walk *walk = context;
    if (walk->arena_end) settle_arena(walk, &area);
    if (!walk->executable_inode && !area_is_own(&area)) walk->executable_inode = area.inode;
    const struct range_record *ranges = walk->view->ranges;
    uint32_t count = view_count(walk->view, SECTION_RANGES);
    uint32_t below = ranges_first_below(ranges, count, area.start + 1);
    bool owned = below < count && ranges[below].end > area.start;
    bool ends_arena = walk->previous.use == SPAN_ALLOCATOR && walk->previous.area.end == area.start;
    walk->previous = (struct judged_area){
        .area = area,
        .guard =
            area.closed && !area.inode && area.end - area.start <= GUARD_BYTES_MAX && !ends_arena,
        .of_heaptag = area.inode && strstr(area.name, "/libheaptag.so"),
        .use = owned ? SPAN_UNKNOWN : use_of(walk, &area),
    };
    if (!area_is_own(&area) && is_shared_memory(&area))
        return spans_add(&walk->spans, area.start, area.end, SPAN_SHARED);
    if (walk->previous.use == SPAN_UNKNOWN) return;
    bool may_be_arena = walk->previous.use == SPAN_ALLOCATOR && area.end % ARENA_BYTES &&
                        strcmp(area.name, "[heap]") != 0;
    if (below && ranges[below - 1].start < area.end) area.end = ranges[below - 1].start;
    if (may_be_arena)
        walk->arena_end = area.end;
    else
        spans_add(&walk->spans, area.start, area.end, walk->previous.use);
}

/* The kernel counts files and shared memory itself. */
static void add_ranges(struct walk *walk) {
    for (uint32_t i = view_count(walk->view, SECTION_RANGES); i-- > 0;) {
        struct range_record range = walk->view->ranges[i];
        if (range.kind == MAPPING_ANONYMOUS)
            spans_add(&walk->spans, range.start, range.end,
                      range.mapping ? SPAN_MAPPED : SPAN_ALLOCATOR);
    }
}

struct resident survey(struct survey_files files, const struct ledger_view *view,
                       struct region *scratch) {
    if (!scratch->capacity) *scratch = REGION((RANGES_MAX + 2 * AREAS_MAX) * sizeof(struct span));
    struct walk walk = {
        .view = view,
        .spans = {.memory = scratch, .pagemap = files.pagemap, .inside = files.inside}};
    enum listing listing =
        areas_each(files.maps, files.inside ? AREAS_INSIDE : AREAS_MAX, add_area, &walk);
    if (listing == LISTING_UNREAD) return (struct resident){0};
    /* The rest of a list that was cut is unexplained. */
    if (listing == LISTING_CUT) walk.spans.estimated = walk.spans.crowded = true;
    add_ranges(&walk);
    int64_t bytes[SPAN_USES] = {0};
    spans_measure(&walk.spans, bytes);

    struct resident resident = survey_totals(files.statm);
    if (!resident.rss_bytes) return (struct resident){0};
    if (bytes[SPAN_LEDGER] > resident.files_bytes) bytes[SPAN_LEDGER] = resident.files_bytes;
    resident.files_bytes += bytes[SPAN_DATA] - bytes[SPAN_LEDGER];
    /* From inside, a shared page seems resident even if only another process has touched it. */
    int64_t shared = bytes[SPAN_SHARED] ? shared_memory_bytes(files.status) : 0;
    resident.shared_kilobytes =
        (uint32_t)((shared < bytes[SPAN_SHARED] ? shared : bytes[SPAN_SHARED]) >> 10);
    resident.own_bytes = bytes[SPAN_OWN] + bytes[SPAN_LEDGER];
    resident.allocator_bytes = bytes[SPAN_ALLOCATOR];
    resident.mapped_bytes = bytes[SPAN_MAPPED];
    resident.stacks_bytes = bytes[SPAN_STACK] + bytes[SPAN_STACKS];
    resident.estimated = walk.spans.estimated;
    return resident;
}

#include "tagger/memory/survey.h"

#include "tagger/base/os.h"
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

/* A line of /proc/PID/maps. */
struct area {
    uint64_t start, end;
    bool writable, closed;
    bool guard; /* small and closed, and not the unused end of an arena */
    enum span_use use;
    bool of_file, of_heaptag, of_executable;
    const char *name;
};

struct walk {
    const struct ledger_view *view;
    struct spans spans;
    struct area previous;
    uint64_t first_inode;
};

/* Not strtoull, which a signal handler may not call. Leaves `at` past the separator. */
static uint64_t take_number(const char **at, unsigned base) {
    uint64_t number = 0;
    for (; (**at >= '0' && **at <= '9') || (**at >= 'a' && **at <= 'f'); ++*at)
        number = number * base + (uint64_t)(**at <= '9' ? **at - '0' : **at - 'a' + 10);
    if (**at) ++*at;
    return number;
}

struct resident survey_totals(int statm) {
    char text[128] = "";
    OS_CALL(SYS_pread64, statm, text, sizeof text - 1, 0);
    const char *at = text;
    take_number(&at, 10);
    struct resident resident = {.rss_bytes = (int64_t)take_number(&at, 10) * PAGE_BYTES};
    resident.files_bytes = (int64_t)take_number(&at, 10) * PAGE_BYTES;
    return resident;
}

static bool is_own(const struct area *area) {
    return area->start - REGION_AREA_START < REGION_AREA_SIZE;
}

/* "start-end rwxp offset major:minor inode   name" */
static struct area parse_area(struct walk *walk, const char *at) {
    struct area area = {.start = take_number(&at, 16)};
    area.end = take_number(&at, 16);
    area.closed = strncmp(at, "---", 3) == 0;
    area.writable = strncmp(at, "rw", 2) == 0;
    at += strnlen(at, strlen("rwxp "));
    for (int skipped = 0; skipped < 3; skipped++) take_number(&at, 16);
    uint64_t inode = take_number(&at, 10);
    if (!walk->first_inode && !is_own(&area)) walk->first_inode = inode;
    area.name = at + strspn(at, " ");
    area.of_file = inode != 0;
    area.of_executable = inode == walk->first_inode;
    area.of_heaptag = area.of_file && strstr(area.name, "/libheaptag.so");
    return area;
}

/* The kernel names few anonymous areas, so the rest are known by where they lie. */
static enum span_use use_of(const struct area *area, const struct area *previous) {
    if (is_own(area)) return area->of_file ? SPAN_LEDGER : SPAN_OWN;
    if (area->of_file || !area->writable) return SPAN_UNKNOWN;
    if (strcmp(area->name, "[heap]") == 0) return SPAN_ALLOCATOR;
    if (strcmp(area->name, "[stack]") == 0) return SPAN_STACK;
    bool adjoins = previous->end == area->start;
    if (adjoins && previous->guard) return SPAN_STACK;
    if (area->start > REGION_AREA_START && area->start % ARENA_BYTES == 0) return SPAN_ALLOCATOR;
    if (!adjoins || !previous->of_file || !previous->writable) return SPAN_UNKNOWN;
    if (previous->of_heaptag) return SPAN_OWN;
    return previous->of_executable || area->end - area->start <= LIBRARY_DATA_MAX ? SPAN_DATA
                                                                                  : SPAN_UNKNOWN;
}

/* What the ledger knows the owner of is left out, to be counted as that. */
static void add_area(struct walk *walk, const char *line) {
    struct area area = parse_area(walk, line);
    area.use = use_of(&area, &walk->previous);
    area.guard = area.closed && !area.of_file && area.end - area.start <= GUARD_BYTES_MAX &&
                 !(walk->previous.use == SPAN_ALLOCATOR && walk->previous.end == area.start);
    walk->previous = area;
    if (area.use == SPAN_UNKNOWN) return;
    const struct range_record *ranges = walk->view->ranges;
    uint32_t count = view_count(walk->view, SECTION_RANGES);
    uint32_t below = ranges_first_below(ranges, count, area.start + 1);
    if (below < count && ranges[below].end > area.start) return;
    if (below && ranges[below - 1].start < area.end) area.end = ranges[below - 1].start;
    spans_add(&walk->spans, area.start, area.end, area.use);
}

/* False if the list can't be read. One that is too long is cut, and the rest is then unexplained.
 */
static bool add_areas(struct walk *walk, int maps) {
    char text[3 * PAGE_BYTES];
    size_t kept = 0;
    long offset = 0;
    for (unsigned areas = 0; areas < (walk->spans.pagemap < 0 ? AREAS_INSIDE : AREAS_MAX);) {
        long got = OS_CALL(SYS_pread64, maps, text + kept, sizeof text - kept, offset);
        if (got <= 0) return got == 0 && areas;
        offset += got;
        char *line = text;
        char *end = text + kept + got;
        for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line))); areas++) {
            *newline = '\0';
            add_area(walk, line);
            line = newline + 1;
        }
        kept = (size_t)(end - line);
        memmove(text, line, kept);
    }
    walk->spans.estimated = walk->spans.crowded = true;
    return true;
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
    struct walk walk = {.view = view, .spans = {.memory = scratch, .pagemap = files.pagemap}};
    if (!add_areas(&walk, files.maps)) return (struct resident){0};
    add_ranges(&walk);
    int64_t bytes[SPAN_USES] = {0};
    spans_measure(&walk.spans, bytes);

    struct resident resident = survey_totals(files.statm);
    if (!resident.rss_bytes) return (struct resident){0};
    if (bytes[SPAN_LEDGER] > resident.files_bytes) bytes[SPAN_LEDGER] = resident.files_bytes;
    resident.files_bytes += bytes[SPAN_DATA] - bytes[SPAN_LEDGER];
    resident.own_bytes = bytes[SPAN_OWN] + bytes[SPAN_LEDGER];
    resident.allocator_bytes = bytes[SPAN_ALLOCATOR];
    resident.mapped_bytes = bytes[SPAN_MAPPED];
    resident.stacks_bytes = bytes[SPAN_STACK];
    resident.estimated = walk.spans.estimated;
    return resident;
}

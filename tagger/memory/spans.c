#include "tagger/memory/spans.h"

#include "tagger/base/os.h"
#include "tagger/base/tree.h"
#include "tagger/memory/pagemap.h"

enum {
    WINDOW_PAGES = 512,  /* that one call looks at */
    CALLS_INSIDE = 1024, /* while the program waits */
    CALLS_CROWDED = 64,
    CALLS_OUTSIDE = 16384,
    SMALL_WINDOWS = 8,
};

#define WINDOW_BYTES (WINDOW_PAGES * PAGE_BYTES)

static struct span *rows_of(const struct spans *spans) {
    return (struct span *)spans->memory->start;
}

void spans_add(struct spans *spans, uint64_t start, uint64_t end, enum span_use use) {
    if (start >= end || end >> ADDRESS_BITS) return;
    struct span *last = spans->count ? &rows_of(spans)[spans->count - 1] : NULL;
    if (last && last->end == start && last->use == use)
        last->end = end;
    else if (region_reach(spans->memory, (spans->count + 1) * sizeof(struct span)))
        rows_of(spans)[spans->count++] = (struct span){start, end, use};
    else
        spans->estimated = true;
}

bool spans_is_guard(const struct spans *spans, uint64_t page) {
    uint64_t entry = 0;
    OS_CALL(SYS_pread64, spans->pagemap, &entry, sizeof entry, page / PAGE_BYTES * sizeof entry);
    return entry & PAGEMAP_GUARD;
}

static uint64_t resident_pages(int pagemap, uint64_t start, uint64_t pages) {
    uint64_t found = 0;
    if (pagemap < 0) {
        unsigned char flags[WINDOW_PAGES] = {0};
        OS_CALL(SYS_mincore, start, pages * PAGE_BYTES, flags);
        for (size_t i = 0; i < WINDOW_PAGES; i++) found += flags[i] & 1U;
    } else {
        uint64_t entries[WINDOW_PAGES] = {0};
        OS_CALL(SYS_pread64, pagemap, entries, pages * sizeof *entries,
                start / PAGE_BYTES * sizeof *entries);
        for (size_t i = 0; i < WINDOW_PAGES; i++) found += (entries[i] & PAGEMAP_PRESENT) != 0;
    }
    return found;
}

static uint64_t windows_in(const struct span *span) {
    return (span->end - span->start + WINDOW_BYTES - 1) / WINDOW_BYTES;
}

/* Looks at `quota` windows at most. A stack fills from the top, so those are taken from there; any
 * other span is sampled evenly, with jitter so that stacks of one size can't fall in step. */
static int64_t measure(struct spans *spans, struct span span, uint64_t quota) {
    uint64_t windows = windows_in(&span);
    if (windows > quota) spans->estimated = true;
    if (windows > quota && span.use == SPAN_STACK) {
        span.start = span.end - quota * WINDOW_BYTES;
        windows = quota;
    }
    uint64_t taken = windows < quota ? windows : quota;
    uint64_t all = (span.end - span.start) / PAGE_BYTES;
    uint64_t seen = 0;
    uint64_t found = 0;
    for (uint64_t i = 0; i < taken; i++) {
        uint64_t first =
            (i * windows / taken + (hash_word(i) >> 32) % (windows / taken)) * WINDOW_PAGES;
        uint64_t pages = all - first < WINDOW_PAGES ? all - first : WINDOW_PAGES;
        found += resident_pages(spans->inside ? -1 : spans->pagemap,
                                span.start + first * PAGE_BYTES, pages);
        seen += pages;
    }
    return seen ? (int64_t)(found * all / seen * PAGE_BYTES) : 0;
}

static uint64_t calls_needed(const struct spans *spans, uint64_t quota) {
    uint64_t calls = 0;
    for (size_t i = 0; i < spans->count; i++) {
        uint64_t windows = windows_in(&rows_of(spans)[i]);
        calls += windows < quota ? windows : quota;
    }
    return calls;
}

/* Every span gets the same quota, so the small ones are exact beside a huge reservation. */
void spans_measure(struct spans *spans, int64_t bytes[SPAN_USES]) {
    uint64_t calls = !spans->inside ? CALLS_OUTSIDE : spans->crowded ? CALLS_CROWDED : CALLS_INSIDE;
    uint64_t quota = calls;
    while (quota > SMALL_WINDOWS && calls_needed(spans, quota) > calls) quota = quota * 3 / 4;
    /* If that still takes too many calls, only every `stride`th small span is measured, and scaled
     * up. */
    uint64_t stride = calls_needed(spans, quota) / (2 * calls) + 1;
    uint64_t passed[SPAN_USES] = {0};
    double all[SPAN_USES] = {0};
    double seen[SPAN_USES] = {0};
    double found[SPAN_USES] = {0};
    for (size_t i = 0; i < spans->count; i++) {
        struct span span = rows_of(spans)[i];
        bool sampled = stride > 1 && windows_in(&span) <= SMALL_WINDOWS &&
                       (span.use == SPAN_MAPPED || span.use == SPAN_STACK);
        if (!sampled) {
            bytes[span.use] += measure(spans, span, quota);
            continue;
        }
        spans->estimated = true;
        all[span.use] += (double)(span.end - span.start);
        if (passed[span.use]++ % stride) continue;
        seen[span.use] += (double)(span.end - span.start);
        found[span.use] += (double)measure(spans, span, quota);
    }
    for (enum span_use use = 0; use < SPAN_USES; use++)
        if (seen[use] > 0) bytes[use] += (int64_t)(found[use] / seen[use] * all[use]);
}

/* Counting the resident pages of stretches of address space, with a bounded number of system calls.
 * No malloc; safe in a signal handler, and for any addresses. */
#pragma once

#include "tagger/base/region.h"

enum span_use {
    SPAN_UNKNOWN,
    SPAN_ALLOCATOR,
    SPAN_MAPPED,
    SPAN_STACK,
    SPAN_STACKS, /* any number, end to end */
    SPAN_DATA,
    SPAN_SHARED,
    SPAN_OWN,
    SPAN_LEDGER,
    SPAN_USES,
};

struct span {
    uint64_t start, end;
    enum span_use use;
};

struct spans {
    struct region *memory;
    size_t count;
    int pagemap;
    bool inside;    /* the process is this one, and `pagemap` may be -1 */
    bool crowded;   /* with thousands of mappings, each of which slows the kernel's answer */
    bool estimated; /* some were sampled or left out */
};

void spans_add(struct spans *spans, uint64_t start, uint64_t end, enum span_use use);

/* Whether the first page of a writable mapping is a guard. From glibc 2.42 and Linux 6.13, a
 * thread's guard is such a page, and has no mapping of its own. The page is never touched, since
 * the program may be handling its faults. */
bool spans_is_guard(const struct spans *spans, uint64_t page);

/* Adds the resident bytes of each to those of its use. */
void spans_measure(struct spans *spans, int64_t bytes[SPAN_USES]);

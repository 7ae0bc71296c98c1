/* The kernel's list of a process's mappings, /proc/PID/maps. No malloc; safe in a signal handler.
 * Needs 12 KiB of stack. */
#pragma once

#include "tagger/base/os.h"

struct area {
    uint64_t start, end, offset;
    bool writable, executable, closed, shared;
    uint64_t inode;   /* 0 if it is anonymous */
    const char *name; /* good only during the visit */
};

/* Whether it lies where heaptag maps its ledger and tables. */
static inline bool area_is_own(const struct area *area) {
    return area->start - OWN_AREA_START < OWN_AREA_SIZE;
}

typedef void area_visitor(void *context, struct area area);

enum listing { LISTING_UNREAD, LISTING_CUT, LISTING_WHOLE };

/* Visits the mappings in order of address, and gives up soon after `most` of them. */
enum listing areas_each(int maps, unsigned most, area_visitor *visit, void *context);

/* Reads a number of a /proc file, and leaves `at` past the separator that follows it. A signal
 * handler may not call strtoull. */
uint64_t proc_take_number(const char **at, unsigned base);

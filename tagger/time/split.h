/* Dividing a record's elapsed time into parts, with nothing left over, and finding its cause. No
 * malloc; safe on a record of a damaged ledger. */
#pragma once

#include "tagger/format/time.h"

struct split {
    uint64_t parts_ns[PARTS];
    unsigned cause; /* the largest part, but for PART_IDLE */
    /* Where most of that was spent; what is unknown is 0. */
    struct record_place place;
    const char *waited_in; /* such as "queue", where that and no call is the cause */
};

struct split split_of(const struct timed_record *record, const struct record_detail *detail);

/* Zeroed if the part has none. */
struct record_place heaviest_place(const struct record_detail *detail, unsigned part);

/* As traces spell it. */
const char *part_name(unsigned part);

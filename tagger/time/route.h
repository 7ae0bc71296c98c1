/* What a scope must know of its place, worked out once for each nesting. */
#pragma once

#include "tagger/time/format.h"

enum { NO_SCOPE_NODE = UINT16_MAX };

struct route {
    uint64_t key;
    struct time_cell *cell;
    uint16_t entry;
    uint16_t node;      /* NO_SCOPE_NODE if the tree had no room */
    uint16_t heap_node; /* that allocations count under */
    uint8_t kind, class;
    bool recursive, in_hostcall, in_client, in_phase;
    bool metered;    /* it needs more clocks than the wall's */
    bool plain_call; /* a hostcall of libc's that is none of those */
    bool plain_span; /* any other scope that is neither recursive nor metered */
};

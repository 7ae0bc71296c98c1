/* What a scope must know of its place, worked out once for each nesting. */
#pragma once

#include "tagger/format/time.h"

enum { NO_SCOPE_NODE = UINT16_MAX };

#define NO_ROUTE_KEY UINT32_MAX

struct route {
    _Alignas(16) uint32_t key;
    uint16_t thread;
    uint16_t entry;
    struct time_cell *cell;
    uint64_t label;     /* of its item in a record, if it is plain */
    uint16_t node;      /* NO_SCOPE_NODE if the tree had no room */
    uint16_t heap_node; /* that allocations count under */
    uint8_t kind, class, depth;
    bool recursive : 1, in_hostcall : 1, in_client : 1, in_phase : 1;
    bool metered : 1; /* it needs more clocks than the wall's */
    /* Not metered, and a span of any kind or an outermost hostcall with no more to tell than its
     * bytes. An open scope stops being plain when the thread's records change around it. */
    bool plain : 1;
};

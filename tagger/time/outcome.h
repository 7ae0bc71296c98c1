/* How a hostcall went. All zero says nothing. */
#pragma once

#include "tagger/format/kinds.h"

#include <stdbool.h>
#include <stdint.h>

/* A client's operation that is made of several calls. It is zeroed for the first. */
struct operation_so_far {
    const void *cell; /* that counted it */
    uint64_t start_ns, wall_ns;
    bool failed;
};

/* What a call leaves the program waiting for. */
enum peer_turn { TURN_UNCHANGED, TURN_PEERS, TURN_OURS };

struct outcome {
    uint64_t bytes; /* moved; or a loaded module's size */
    bool failed;
    /* A client call's connection. Each one given adds to that source's total in the request. */
    enum connection_source source;
    /* For CLASS_MODULE: an ENTRY_LABEL that names the module, and lists it among the loads. */
    uint16_t module;
    bool already_loaded;
    uint16_t peer; /* an ENTRY_LABEL that names the other end of a connected socket */
    enum peer_turn turn;
    struct operation_so_far *so_far; /* which the call adds to; or NULL */
};

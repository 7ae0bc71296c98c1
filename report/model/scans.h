/* A trace's scans for leaks, parsed on demand. Strings are names (base/names.h). */
#pragma once

#include "report/model/trace.h"
#include "tagger/format/scan.h"

struct portion {
    int64_t blocks, bytes;
};

static inline void portion_add(struct portion *to, struct portion more, int sign) {
    to->blocks = wrapping_add(to->blocks, more.blocks, sign);
    to->bytes = wrapping_add(to->bytes, more.bytes, sign);
}

struct scan_cell {
    struct cell cell; /* without counts; its node is not yet checked against the stacks */
    struct portion of[FOUND_COUNT];
};

/* Some of a cell's lost blocks, which hang on heads from one stack. */
struct scan_hanging {
    struct cell cell;
    uint32_t head_node;
    struct portion lost;
};

struct scan_root {
    enum root_kind kind;
    const char *name;     /* a variable's symbol or a thread's name; NULL if it has none */
    struct module module; /* a variable's */
    uint64_t start, word; /* of the variable and of a word of it, as in the module's file */
    uint32_t node;        /* of the stack that made a mapping */
};

/* A holder, or the blocks from one stack that the branch above it keeps. */
struct scan_branch {
    uint32_t parent; /* an earlier branch's index plus one; 0 for a holder */
    uint32_t node;
    struct portion kept; /* with its descendants' */
    struct scan_root roots[2];
    unsigned root_count;
    bool more_roots;
};

struct scan {
    int64_t seq, pause_us;
    bool unmapped; /* some live blocks were unknown */
    int64_t unread_threads, unread_bytes, moving_bytes, free_bytes, trimmable_bytes;
    ARRAY(struct scan_cell) cells;
    ARRAY(struct scan_hanging) hanging;
    ARRAY(struct scan_branch) branches;
};

/* The latest scan that goes with a snapshot up to this one. False, with nothing to free, if there
 * is none. */
bool scan_load(struct scan *scan, const struct trace *trace, int64_t seq, struct limits *limits);
void scan_free(struct scan *scan);

/* Appends a `scan` line to a trace. The first argument is its path, as a line_sink needs. */
bool scan_append(void *path, const char *line, size_t length);

/* What a process tells a scan for leaks about itself, and the columns of a trace's `scan` line. */
#pragma once

#include <stdint.h>

struct extent_record {
    uint64_t start, end;
};

enum { ANCHOR_KEPT_MAX = 30, ANCHOR_STACKS = 2 };

/* It lies in the library's own data, and the ledger's header has its address. Unlike the ledger it
 * is read only while its process lives, so it may change: `layout` then differs. */
struct scan_anchor {
    uint64_t layout;           /* SCAN_LAYOUT */
    uint64_t heap;             /* the address of the struct heap */
    uint64_t copier;           /* of the routine that makes a frozen copy of the process */
    uint64_t allocator_code;   /* of the allocator's malloc */
    uint64_t program_data;     /* of something in the executable */
    int64_t gate_offset;       /* of a thread's gate, from its thread pointer */
    uint64_t static_tls_bytes; /* with the thread's descriptor; 0 if unknown */
    uint32_t is_glibc, counts_python_objects;
    uint32_t adopts_orphans; /* it has made itself a subreaper */
    _Atomic uint32_t kept_count;
    struct extent_record stacks[ANCHOR_STACKS]; /* that heaptag lends to threads */
    /* Memory that is there for heaptag's sake, but in which libc may keep the program's pointers.
     */
    struct extent_record kept[ANCHOR_KEPT_MAX];
};

/* ROOT_KIND(NAME, as a trace spells it) */
#define ROOT_KINDS(ROOT_KIND)         \
    ROOT_KIND(VARIABLE, "variable")   \
    ROOT_KIND(WORD, "word")           \
    ROOT_KIND(THREAD_LOCAL, "tls")    \
    ROOT_KIND(MAPPING, "mapping")     \
    ROOT_KIND(STACK, "stack")         \
    ROOT_KIND(EPOLL, "epoll")         \
    ROOT_KIND(STREAMS, "streams")     \
    ROOT_KIND(ANONYMOUS, "anonymous") \
    ROOT_KIND(RUNTIME, "runtime")     \
    ROOT_KIND(COLLECTOR, "collector") \
    ROOT_KIND(UNCOUNTED, "uncounted")

#define ROOT_KIND_ID(name, text) ROOT_##name,
enum root_kind { ROOT_KINDS(ROOT_KIND_ID) ROOT_KIND_COUNT };

#define ROOT_KIND_TEXT(name, text) text,
static inline const char *root_kind_name(enum root_kind kind) {
    static const char names[][12] = {ROOT_KINDS(ROOT_KIND_TEXT)};
    return names[kind];
}

/* What a scan finds of a cell. Each is two columns, blocks and then bytes. */
enum found {
    FOUND_LOST,
    FOUND_HELD,
    FOUND_RUNTIME,
    FOUND_HEADS,    /* those of its lost blocks that no other lost block is taken to hold */
    FOUND_HANGING,  /* the lost blocks, of any cell, that hang on those */
    FOUND_PINNING,  /* its blocks that keep free memory resident */
    FOUND_PINNED,   /* that memory; the count is of its stretches */
    FOUND_DOUBTFUL, /* those of its held blocks that only what may be numbers point into */
    FOUND_COUNT,
};

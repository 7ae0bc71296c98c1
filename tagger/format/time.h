/* The ledger's records of time. As in tagger/format/ledger.h, none may change size or meaning. */
#pragma once

#include "tagger/cpu/cpu.h"

#include <stddef.h>

enum {
    ENTRIES_MAX = 1 << 14,
    TIME_CELLS_MAX = 1 << 18,
    OCTAVES_MAX = 1 << 19,
    OCTAVE_BUCKETS = 32,
    CELL_OCTAVES = 40,
    REQUESTS_OPEN_MAX = 1 << 17,
    RING_MAX = 20000,
    WORST_KEPT = 20,
    RECORD_CLASSES = 16,
    RECORD_PHASES = 16,
    RECORD_PLACES = 12,
    RECORD_SITES = 8,
    RECORD_ITEMS = 64 + 64 + 64 + 32,
};

struct entry_record {
    _Atomic uint8_t kind; /* released last */
    uint8_t class;
    uint16_t scope; /* a checkpoint's, a label */
    char name[256];
};

/* In place of an enclosing entry: the cell sums whole records or, with an entry, their phases. */
enum { ENCLOSING_FRAME = 0xfffe, ENCLOSING_REQUEST = 0xffff };

/* Likewise: the cell sums the requests whose name is its entry, or that have none. Its costs are
 * their elapsed time, but for `self`, which is how long they ran. Its `bytes` are the sum of their
 * positive nets, or 0 in older ledgers. */
enum { ENCLOSING_NAME = 0xfffd };

union time_key {
    struct {
        uint16_t thread;
        uint16_t enclosing;
        uint16_t entry;
        uint8_t class;
        uint8_t in_hostcall;
    };
    uint64_t word;
};

/* What one entry cost one thread inside one other entry. Written by that thread alone. */
struct time_cell {
    amount allocated;
    _Atomic uint64_t count, total, self, worst, errors, bytes;
    _Atomic uint64_t cpu_ns, abandoned;
    _Atomic uint64_t key;                   /* zero until the cell is in use */
    _Atomic uint32_t branches[2];           /* for its process only */
    _Atomic uint32_t octaves[CELL_OCTAVES]; /* its histogram, made as it is needed */
};

struct octave_record {
    _Atomic uint64_t buckets[OCTAVE_BUCKETS];
};

enum record_kind { RECORD_FRAME, RECORD_REQUEST, RECORD_KINDS };
enum item_list { LIST_SPANS, LIST_OPERATIONS, LIST_CLIENT, LIST_MODULES, LIST_COUNT };

/* A span or an operation. */
struct record_item {
    uint64_t start_ns; /* since the record's */
    uint64_t wall_ns;
    union {
        uint32_t cpu_us; /* an operation's */
        uint32_t allocs; /* a span's, in a record that has a detail */
    };
    uint32_t bytes; /* moved, or allocated; these saturate */
    union {
        struct {
            uint16_t entry;
            uint8_t list, class, depth, failed, source, already_loaded;
        };
        uint64_t label;
    };
};

struct class_total {
    uint64_t count, wall_ns, cpu_ns, errors, bytes;
};

struct phase_total {
    uint64_t wall_ns, cpu_ns;
    uint16_t entry;
};

enum runtime_counter {
    RUNTIME_USER_US,
    RUNTIME_SYSTEM_US,
    RUNTIME_VOLUNTARY,
    RUNTIME_INVOLUNTARY,
    RUNTIME_MINOR_FAULTS,
    RUNTIME_MAJOR_FAULTS,
    RUNTIME_COUNTERS,
};

/* A frame or a request. Only the first `item_count` items mean anything. */
struct timed_record {
    uint64_t seq, number;
    uint64_t start_ns; /* CLOCK_MONOTONIC */
    uint64_t wall_ns, elapsed_ns, cpu_ns, phases_cpu_ns;
    uint64_t allocs, alloc_bytes;
    int64_t net_bytes, live_bytes, peak_bytes;
    uint64_t runtime[RUNTIME_COUNTERS];
    uint64_t offered[LIST_COUNT]; /* listed or not */
    uint64_t connections[4];      /* by source */
    uint64_t phases_dropped;
    uint32_t tid, first_cpu, last_cpu;
    uint16_t name, item_count;
    uint8_t kind, phase_count, hostcall_cpu, has_runtime, migrated;
    uint8_t counts_elapsed; /* only heaptag suspends it, so the summary has its elapsed time */
    uint16_t name_row;      /* the name that it is summed under, or 0 */
    struct class_total classes[RECORD_CLASSES];
    struct phase_total phases[RECORD_PHASES];
    struct record_item items[RECORD_ITEMS];
};

/* Which summary a record is in. The key of a cell that sums records has it as `in_hostcall`. */
enum record_period { PERIOD_STEADY, PERIOD_STARTUP, PERIOD_WARMUP, PERIODS };

/* A record's time is split among the classes of hostcall, and these. */
enum { PART_CPU = RECORD_CLASSES, PART_UNEXPLAINED, PART_IDLE, PARTS };

/* In place of a part: a request's wait for the answers to those before it on its connection. */
enum { PLACE_PIPELINED = PARTS };

/* Where a record was seen to spend one part of its time. That of PART_UNEXPLAINED is the part of
 * its suspensions for which its event loop was held up. */
struct record_place {
    uint64_t weight_ns;
    uint32_t cell;        /* whose stack it is, or 0 */
    uint16_t entry, peer; /* a hostcall and a label, or 0 */
    uint32_t part;
    uint32_t likeness; /* stacks that have the same are one place */
};

struct record_site {
    uint64_t bytes;
    uint32_t allocs, cell;
};

/* What explains a record. Only the counted places and sites mean anything. */
struct record_detail {
    /* Beside a record_slot: that slot's, when this was written. */
    _Alignas(CACHE_LINE) uint64_t stamp;
    uint64_t queued_ns;         /* of wall_ns, before any thread had the request */
    uint64_t idle_ns;           /* of wall_ns, in an event loop's wait for work */
    uint64_t peer_socket_ns;    /* of the class `socket`, on connected sockets */
    uint64_t peer_suspended_ns; /* suspended, with a peer's answer due */
    uint64_t calls_cpu_ns;      /* of cpu_ns, known to be inside hostcalls */
    uint8_t period, is_turn, place_count, site_count;
    uint16_t classes; /* a bit for each of the record's totals that may not be zero */
    uint8_t spare[2];
    int64_t net_after_bytes; /* of a request's net_bytes, what came after its response */
    struct record_site sites[RECORD_SITES];
    struct record_place places[RECORD_PLACES];
};

/* A section of slots opens with the worst records of each kind, and the ring follows. */
enum { RING_FIRST = RECORD_KINDS * WORST_KEPT, SLOTS_MAX = RING_FIRST + RING_MAX };

/* A slot's stamp is 0 while it is empty. Else it is this, with SLOT_WRITING while it is written. */
static inline uint64_t slot_stamp(uint64_t seq) {
    return (seq + 1) << 1;
}

enum { SLOT_WRITING = 1 };

/* The slot of a ledger that lacks packed ones. Its stamp also guards the detail of the same index.
 */
struct record_slot {
    _Alignas(CACHE_LINE) _Atomic uint64_t stamp;
    struct timed_record record;
};

/* The bytes of a record and of a detail that come before their arrays. */
enum {
    RECORD_HEAD = offsetof(struct timed_record, classes),
    DETAIL_HEAD = offsetof(struct record_detail, sites),
};

/* A record and its detail, with only what is in use of their arrays, end to end: the totals of the
 * detail's `classes`, then phases, items, sites and places. Where those don't all fit in `arrays`,
 * they are all in the annex. */
struct packed_slot {
    _Alignas(CACHE_LINE) _Atomic uint64_t stamp;
    _Atomic uint32_t annex;   /* 0 until a record needs one; the slot then keeps it */
    _Atomic uint32_t is_lost; /* there was no room for an annex, so the rest means nothing */
    uint64_t record[RECORD_HEAD / sizeof(uint64_t)];
    uint64_t detail[DETAIL_HEAD / sizeof(uint64_t)];
    char arrays[704];
};

struct slot_annex {
    _Alignas(CACHE_LINE) char arrays[sizeof(struct timed_record) - RECORD_HEAD +
                                     sizeof(struct record_detail) - DETAIL_HEAD];
};

/* What is in use of the arrays. A writer reads these once, so that it writes what it measured. */
struct packed_counts {
    unsigned classes, phases, items, sites, places;
};

static inline struct packed_counts packed_counts_of(const struct timed_record *record,
                                                    const struct record_detail *detail) {
    return (struct packed_counts){detail->classes, record->phase_count, record->item_count,
                                  detail->site_count, detail->place_count};
}

static inline size_t packed_bytes(struct packed_counts counts) {
    size_t bytes =
        counts.phases * sizeof(struct phase_total) + counts.items * sizeof(struct record_item) +
        counts.sites * sizeof(struct record_site) + counts.places * sizeof(struct record_place);
    for (unsigned left = counts.classes; left; left &= left - 1)
        bytes += sizeof(struct class_total);
    return bytes;
}

/* For each place that a request can have. The name and start mean something only while it is open.
 */
struct open_request_record {
    _Atomic uint64_t start_ns;
    _Atomic uint16_t name;
    _Atomic uint8_t open; /* 1 from its beginning to its end; released after the others */
    uint8_t spare[5];
};

/* By entry: what a name of requests held as a teardown began. Record 0 is what was in no request.
 */
struct teardown_record {
    _Atomic int64_t live_bytes, teardown_bytes;
    _Atomic uint64_t last_seq; /* they mean nothing once the ring's next number is past this */
};

/* The section has one. */
struct timing_record {
    _Atomic uint64_t next_seq;
    _Atomic uint64_t streamed; /* the records before this number are in the trace */
    _Atomic uint64_t dropped[RECORD_KINDS];
    _Atomic uint32_t hook_ns;
    uint32_t ring_size;
    uint8_t cost, hostcall_cpu, hostcalls_off;
    uint8_t spare[5];
    /* The highest published total of the heap at the newest request's beginning, at its end or
     * since. It is 0 before any request. */
    _Atomic int64_t served_bytes;
    uint8_t more_spare[40];
    _Atomic uint64_t connections[4]; /* of all requests, by source */
};

_Static_assert(sizeof(struct time_cell) % CACHE_LINE == 0, "threads must not share a cell's line");
_Static_assert(sizeof(struct packed_slot) == 1024, "no slot lies across two pages");

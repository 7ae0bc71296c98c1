/* The bytes of a .live file. Released ledgers must open for ever, so no record here changes size or
 * meaning: new data goes in a new section at the end of the list, which older ledgers simply lack.
 * Records refer to each other by index, and index 0 of an id means "none". */
#pragma once

#include "tagger/cpu/cpu.h"
#include "tagger/format/limits.h"
#include "tagger/format/loads.h"
#include "tagger/format/memory.h"
#include "tagger/format/time.h"

#define LEDGER_MAGIC "heaptag\x1a"

enum {
    LEDGER_FORMAT = 2, /* a reader of format 1 would look for records in the retired sections */
    NAME_MAX_BYTES = 255,
    THREAD_NAME_BYTES = 16,
    SIZE_CLASSES = 49,
    STACK_MAX_CALLS = 512,
    TAGS_MAX = 4096,
    THREADS_MAX = 65535,
    MODULES_MAX = 4096,
    CALLS_MAX = 1 << 22,
    NODES_MAX = 1 << 26,
    CELLS_MAX = 1 << 23,
    SCOPES_MAX = 65535,
    HOOKS_MAX = 1 << 16,
    LEDGER_LIMITS_MAX = 256,
    SECTIONS_MAX = 48,
    SAMPLE_BYTES_MAX = 1 << 30,
    /* A thread publishes its balance once it has moved this far. */
    BALANCE_BATCH = 16 << 10,
};

enum { TAG_NONE, TAG_OVERFLOW, TAG_UNKNOWN };

struct tag_record {
    char name[NAME_MAX_BYTES + 1];
    /* Live bytes at the last even and odd snapshots, for whoever writes the next diff. */
    _Atomic int64_t marks[2];
};

struct thread_record {
    _Atomic uint64_t name[THREAD_NAME_BYTES / sizeof(uint64_t)];
    _Atomic uint32_t tid;   /* 0 once it folds several threads */
    _Atomic uint32_t count; /* of those threads */
    _Atomic uint32_t finished;
    _Atomic uint32_t rule_tag;
    uint32_t overflow_cell; /* counts what no other cell can be made for */
    uint32_t in_use;
    uint64_t spare[2];
    _Atomic uint64_t sizes[SIZE_CLASSES]; /* allocations by the bit length of their size */
};

struct module_record {
    uint16_t name_tag;
    uint16_t rule_tag;
    uint8_t runtime;
    uint8_t build_id_length;
    unsigned char build_id[58]; /* with no length, it opens with the file's fingerprint or zeros */
    char name[NAME_MAX_BYTES + 1];
    char path[1024];
};

struct call_record {
    union {
        struct { /* a native call's, both as in the module's file */
            uint64_t address;
            uint64_t function;
        };
        struct { /* an interpreted call's, whose module is the interpreter */
            uint64_t line;
            uint64_t file_text;
        };
    };
    uint16_t module;
    uint16_t rule_tag;
    uint32_t name_text; /* 0 for a native call; else, like file_text, an offset among the texts */
};

/* The exported function that made a native call, in a library whose file may vanish. */
struct export_record {
    uint32_t call;
    uint32_t name_text;
};

/* The call in the high half, the parent in the low; zero until it is written. */
typedef _Atomic uint64_t node_record;

/* In a cell's stack_tag: a rule gave it, so it outranks the thread's and the scope's. */
enum { TAG_BY_RULE = 0x8000 };

/* Written by its own thread alone. */
struct cell_record {
    amount allocated;
    amount live; /* before the frees of other threads */
    _Atomic int64_t temporary;
    _Atomic int64_t at_peak_bytes; /* good while peak_number is the header's; else see `live` */
    _Atomic uint32_t peak_number;
    uint32_t node;
    _Atomic uint16_t thread; /* released last: zero until the cell is whole */
    uint16_t pushed_tag;
    uint16_t scope;
    uint16_t stack_tag;
};

/* What other threads freed of one cell. */
struct remote_record {
    amount
        by_first; /* the first of them, which has this to itself and needs no locked instruction */
    amount by_others;
    _Atomic int64_t at_peak_bytes;
    _Atomic uint32_t peak_number;
    _Atomic uint32_t cell;
};

/* One nesting of scopes. */
struct scope_record {
    uint16_t parent;
    uint16_t entry;
    uint16_t tag; /* of the innermost span, endpoint or timer */
    uint16_t spare;
};

/* By tag. */
struct inherited_record {
    amount at_fork;
    amount freed;
};

struct rule_record {
    uint32_t kind;
    _Atomic uint32_t matched;
    char text[568];
};

struct limit_record {
    char code[LIMIT_CODE_BYTES];
    char text[368];
};

/* A function that a rule named. */
struct hook_record {
    uint64_t offset;
    _Atomic uint32_t refusal; /* an enum refusal */
    _Atomic uint32_t fired;
    char name[NAME_MAX_BYTES + 1];
    char module[112];
};

/* SECTION(id, field, record, capacity). The spool holds lines that the trace could not take. */
#define LEDGER_SECTIONS(SECTION)                                                                 \
    SECTION(SECTION_TAGS, tags, struct tag_record, TAGS_MAX)                                     \
    SECTION(SECTION_THREADS, threads, struct thread_record, THREADS_MAX)                         \
    SECTION(SECTION_MODULES, modules, struct module_record, MODULES_MAX)                         \
    SECTION(SECTION_CALLS, calls, struct call_record, CALLS_MAX)                                 \
    SECTION(SECTION_NODES, nodes, node_record, NODES_MAX)                                        \
    SECTION(SECTION_CELLS, cells, struct cell_record, CELLS_MAX)                                 \
    SECTION(SECTION_REMOTES, remotes, struct remote_record, CELLS_MAX)                           \
    SECTION(SECTION_SCOPES, scopes, struct scope_record, SCOPES_MAX)                             \
    SECTION(SECTION_INHERITED, inherited, struct inherited_record, TAGS_MAX)                     \
    SECTION(SECTION_RULES, rules, struct rule_record, 1024)                                      \
    SECTION(SECTION_LIMITS, limits, struct limit_record, LEDGER_LIMITS_MAX)                      \
    SECTION(SECTION_SPOOL, spool, char, 256 << 20)                                               \
    SECTION(SECTION_MAPPINGS, mappings, struct mapping_record, MAPPINGS_MAX)                     \
    SECTION(SECTION_RANGES, ranges, struct range_record, RANGES_MAX)                             \
    SECTION(SECTION_TIMELINE, timeline, struct timeline_record, 1)                               \
    SECTION(SECTION_SERIES, series, struct series_record, TAGS_MAX)                              \
    SECTION(SECTION_HISTORIES, histories, struct history_record, HISTORIES_MAX)                  \
    SECTION(SECTION_TIMING, timing, struct timing_record, 1)                                     \
    SECTION(SECTION_ENTRIES, entries, struct entry_record, ENTRIES_MAX)                          \
    SECTION(SECTION_TIME_CELLS, time_cells, struct time_cell, TIME_CELLS_MAX)                    \
    SECTION(SECTION_OCTAVES, octaves, struct octave_record, OCTAVES_MAX)                         \
    SECTION(SECTION_RING, ring, struct record_slot, SLOTS_MAX)                                   \
    SECTION(SECTION_HOOKS, hooks, struct hook_record, HOOKS_MAX)                                 \
    SECTION(SECTION_LOADS, loads, struct load_record, LOAD_RECORDS)                              \
    SECTION(SECTION_POINT_WORK, point_work, struct point_work_record, POINTS_MAX)                \
    SECTION(SECTION_TEXTS, texts, char, 64 << 20)                                                \
    SECTION(SECTION_EXPORTS, exports, struct export_record, CALLS_MAX)                           \
    SECTION(SECTION_DETAILS, details, struct record_detail, SLOTS_MAX)                           \
    SECTION(SECTION_OPEN_REQUESTS, open_requests, struct open_request_record, REQUESTS_OPEN_MAX) \
    SECTION(SECTION_SLOTS, slots, struct packed_slot, SLOTS_MAX)                                 \
    SECTION(SECTION_ANNEXES, annexes, struct slot_annex, SLOTS_MAX + 1)                          \
    SECTION(SECTION_TEARDOWN, teardown, struct teardown_record, ENTRIES_MAX)

#define SECTION_ID(id, field, record, capacity) id,
enum section { LEDGER_SECTIONS(SECTION_ID) SECTION_COUNT };

/* A bit for each section that only older ledgers fill. A new one gives it no bytes. */
#define RETIRED_SECTIONS (UINT64_C(1) << SECTION_RING | UINT64_C(1) << SECTION_DETAILS)

struct section_entry {
    uint64_t offset;
    uint32_t record_size;
    _Atomic uint32_t count;
};

/* What the trace's header line says. */
struct identity {
    char program[NAME_MAX_BYTES + 1];
    char run[40];
    char allocator[64];
    int64_t start_unix_us;
    int64_t start_monotonic_us;
    uint32_t ppid;
    uint16_t forked;
    uint16_t stacks_mode;
    uint32_t sample_bytes; /* 0 unless sampled */
};

enum ending {
    ENDED_NOT,
    ENDED_WRITTEN,   /* the closing snapshot is in the trace or the spool */
    ENDED_UNWRITTEN, /* the process ended normally, but was confined */
};

/* The first page. Bytes after it in that page are zero, and free for later use. */
struct ledger_header {
    char magic[8];
    uint32_t format;
    uint32_t section_count;
    uint32_t pid;
    _Atomic uint32_t finished; /* an enum ending */
    _Atomic int64_t next_seq;
    _Atomic int64_t marked_seq[2]; /* whose figures the tags' marks are */
    _Atomic uint32_t most_threads; /* that were counting at one time */
    struct identity identity;
    /* Rises at each new peak. Every allocation reads it, so it has a cache line to itself. */
    _Alignas(CACHE_LINE) _Atomic uint32_t peak_number;
    _Alignas(CACHE_LINE) struct section_entry sections[SECTIONS_MAX];
    uint64_t scan_anchor; /* the address of the process's struct scan_anchor, or 0 */
    uint64_t trace_max;   /* the trace's cap; 0 if it has none, and its process takes no lock */
    _Atomic uint64_t thin_past; /* a size that the trace must also pass to be thinned again */
};

_Static_assert(sizeof(struct cell_record) == CACHE_LINE, "threads must not share a cell's line");
_Static_assert(sizeof(struct thread_record) % CACHE_LINE == 0, "nor a thread record's");
_Static_assert(sizeof(struct ledger_header) <= 4096, "the header fits in the smallest page");
_Static_assert((int)SECTION_COUNT <= (int)SECTIONS_MAX, "the table is full");

/* What the steps of a scan share. For this folder only. */
#pragma once

#include "tagger/elf/image.h"
#include "tagger/graph/graph.h"
#include "tagger/scan/blocks.h"
#include "tagger/scan/scan.h"

/* A program or library that has writable data. */
struct scan_module {
    const char *path;
    uint64_t start, bias;
    uint64_t tls_bytes; /* if not 0, this stands for the thread-local variables of the executable */
    bool opened;
    struct image image; /* empty if its file is gone or changed */
    size_t first_variable, variable_count;
};

struct variable {
    uint64_t start, size; /* as in the module's file */
    const char *name;
    uint32_t roots[2]; /* once it is seen to hold a block; the second is the faint one */
};

/* Root r is the graph's vertex r + the number of blocks. */
struct root {
    enum root_kind kind;
    /* A variable's module, a word's variable (a root), a thread's index, or a mapping's cell. */
    uint32_t owner;
    uint64_t address; /* a word's, in its module's file; or a variable's index plus one, or 0 */
    bool faint;       /* a variable's words that may be numbers, and so hold at a low rank */
};

struct root_edge {
    uint32_t root, vertex;
};

enum zone_use {
    ZONE_ROOT,      /* of the root `owner` */
    ZONE_CODE,      /* the same, for code that the process wrote */
    ZONE_THREAD,    /* the same, for a thread's static storage and descriptor */
    ZONE_DATA,      /* of the module `owner` */
    ZONE_LIBC,      /* the same, for the runtime's */
    ZONE_DEAD,      /* heaptag's own, or stack that is no longer in use */
    ZONE_ALLOCATOR, /* what lies between its blocks is free */
    ZONE_BREAK,     /* the same, but the program may have taken some by sbrk */
};

/* Where zones overlap, that of the earlier layer counts. */
enum layer { LAYER_THREADS, LAYER_STACKS, LAYER_MODULES, LAYER_RANGES, LAYER_ARENAS, LAYER_COUNT };

struct zone {
    uint64_t start, end;
    enum zone_use use;
    uint32_t owner;
};

/* The blocks that one holder keeps through one chain of stacks. Branch 0 is none. */
struct branch_row {
    amount kept; /* with its descendants', once they are summed */
    uint32_t parent, depth;
    uint32_t node;
    uint32_t roots[2]; /* of a holder, which has no parent: each a root plus one, or 0 */
    bool more_roots;
    uint32_t number; /* in the trace; 0 if it is too small to be written */
};

/* The lost blocks of one cell that hang on heads of another. */
struct hanging_row {
    amount lost;
    uint32_t cell, head_cell;
};

struct cell_findings {
    amount of[FOUND_COUNT];
};

struct scanning {
    struct picture *picture;
    const struct ledger_view *view;
    struct blocks blocks;
    uint32_t block_count;
    bool failed;     /* memory was short */
    bool unmapped;   /* the block map lacks some live blocks, so no memory is known to be free */
    bool uses_slack; /* the program asks how large its blocks really are, and may fill them */

    LIST(struct scan_module) modules;
    struct scan_module *thread_data; /* the one with `tls_bytes`, or NULL */
    LIST(struct variable) variables;
    LIST(struct zone) zones[LAYER_COUNT];
    LIST(struct { uint64_t start; }) in_flight; /* what threads inside the allocator point at */
    LIST(struct root) roots;                    /* the first are one of each kind, with no owner */
    LIST(struct root_edge) root_edges;
    struct graph graph;
    struct dominance dominance;

    LIST(uint8_t) of_runtime;            /* by block */
    LIST(struct cell_findings) findings; /* by cell */
    LIST(struct hanging_row) hanging; /* a hash table, which leaves out what it has no room for */
    LIST(struct branch_row) branches;
    uint64_t free_bytes, trimmable_bytes;
    uint32_t last_pinning; /* the block that last pinned some, plus one */
};

#define scan_push(scanning, list, ...) ((scanning)->failed |= !list_push(list, __VA_ARGS__))

static inline void scan_count(struct scanning *scanning, uint32_t block, enum found finding,
                              amount found) {
    uint32_t cell = scanning->blocks.facts.rows[block].cell;
    if (cell < scanning->findings.count) scanning->findings.rows[cell].of[finding] += found;
}

/* roots.c */
uint32_t roots_add(struct scanning *scanning, struct root root);
/* Gives the root an edge to the block that the word points into, if any. */
void roots_offer(struct scanning *scanning, uint32_t root, uint64_t word);
void roots_offer_range(struct scanning *scanning, uint32_t root, uint64_t start, uint64_t end);
/* Reads all memory outside the blocks. */
void roots_find(struct scanning *scanning);

static inline void zone_add(struct scanning *scanning, enum layer layer, struct zone zone) {
    if (zone.start < zone.end) scan_push(scanning, &scanning->zones[layer], zone);
}

/* threads.c: their registers, and the zones of their stacks and thread-local storage. */
void stacks_find(struct scanning *scanning);

/* modules.c: the zones of their data. */
void modules_find(struct scanning *scanning);
/* The variable at an address of a module's file, or NULL. */
struct variable *module_variable_at(struct scanning *scanning, struct scan_module *module,
                                    uint64_t address);

/* allocator.c: the zones of glibc's arenas. */
void arenas_find(struct scanning *scanning);
/* Whether nothing but glibc's chunks lies in a gap between blocks; `next` is the block after it. */
bool gap_is_chunks(struct scanning *scanning, uint64_t start, uint64_t end, size_t next);
/* Whether a word may be glibc's pointer to the chunk after this block, and not into the block. */
bool points_at_next_chunk(const struct scanning *scanning, uint64_t word, uint32_t block);
/* The end of what the program may have written of a block. */
uint64_t block_usable_end(struct scanning *scanning, uint32_t block);
/* Counts what is resident of a gap that is free. */
void gap_count_free(struct scanning *scanning, uint64_t start, uint64_t end, size_t next);

/* edges.c: reads the blocks, and makes the graph. */
void edges_find(struct scanning *scanning);

/* verdicts.c: lost, held or the runtime's. */
void verdicts_find(struct scanning *scanning);

/* holders.c: from the dominators to `branches`. */
void holders_find(struct scanning *scanning);

/* write.c */
void scan_write(struct scanning *scanning, struct lines *lines, struct scan_occasion occasion);

/* Runs the statement for each aligned word of the used pages from `from` up to `to`. */
#define each_word(word, address, picture, from, to)                                             \
    for (uint64_t address = ((from) + 7) & ~UINT64_C(7), word, stop_; address + 8 <= (to);      \
         address = stop_)                                                                       \
        for (const char *bytes_ =                                                               \
                 (stop_ = page_of(address) + PAGE_BYTES, picture_page(picture, address).bytes); \
             bytes_ && address < stop_ && address + 8 <= (to) &&                                \
             (memcpy(&word, bytes_ + address % PAGE_BYTES, 8), true);                           \
             address += 8)

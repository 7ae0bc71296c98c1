/* The counters that every row of the heap has. The trace's writer and reader, JSON, CSV, pprof and
 * `export --value` all follow from this table. */
#pragma once

enum counter_trait {
    COUNTS_BYTES = 1, /* and not blocks */
    COUNTS_HELD = 2,  /* what is held now, which an ended process no longer does */
};

/* COUNTER(NAME, key in traces and answers, column in a row of `cells`, member of a census's `struct
 * figures`, word for `--value`, pprof's sample type, traits) */
#define COUNTERS(COUNTER)                                                                        \
    COUNTER(LIVE_BYTES, live_bytes, 9, live[BYTES], "live", "inuse_space",                       \
            COUNTS_BYTES | COUNTS_HELD)                                                          \
    COUNTER(LIVE_BLOCKS, live_blocks, 8, live[BLOCKS], "blocks", "inuse_objects", COUNTS_HELD)   \
    COUNTER(AT_PEAK_BYTES, at_peak_bytes, 10, at_peak_bytes, "peak", "peak_space", COUNTS_BYTES) \
    COUNTER(ALLOCS, allocs, 6, allocated[BLOCKS], "allocs", "alloc_objects", 0)                  \
    COUNTER(ALLOC_BYTES, alloc_bytes, 7, allocated[BYTES], "bytes", "alloc_space", COUNTS_BYTES) \
    COUNTER(TEMPORARY, temporary, 11, temporary, "temporary", "temporary_objects", 0)

#define COUNTER_ID(name, ...) COUNTER_##name,
enum counter { COUNTERS(COUNTER_ID) COUNTER_COUNT };

/* A row of `cells` names its cell in the first columns, and has a column for each counter. The
 * oldest traces have CELL_COLUMNS_LEAST. */
enum {
    CELL_FIRST_COUNTER = 6,
    CELL_COLUMNS = CELL_FIRST_COUNTER + COUNTER_COUNT,
    CELL_COLUMNS_LEAST = 12,
};

struct counter_row {
    const char *key, *word, *pprof_type;
    unsigned column, traits;
};

extern const struct counter_row counters[COUNTER_COUNT];

/* A total's `at_peak_bytes` is the peak itself, and has that name. */
static inline const char *counter_key_of_total(enum counter counter) {
    return counter == COUNTER_AT_PEAK_BYTES ? "peak_bytes" : counters[counter].key;
}

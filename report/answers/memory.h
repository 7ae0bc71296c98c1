/* Where a process's memory is, and where it is going: its own mappings, the account of its resident
 * set, and what grows. A table by stack points into its profile; all else outlives it.
 * docs/memory.md has the definitions. */
#pragma once

#include "report/answers/growth/growth.h"
#include "report/query/runtimes.h"

/* The program's own mappings at one snapshot, apart from the heap. In a table's rows, `live_bytes`
 * is the address space still mapped, `live_blocks` is 0, `allocs` and `alloc_bytes` are the calls
 * and bytes so far, and `at_peak_bytes` is what the row held when the mappings were largest. */
struct mappings {
    int64_t live_bytes, peak_bytes;
    int64_t anonymous_bytes, shared_bytes, file_bytes; /* these sum to live_bytes */
    int64_t inherited_bytes;                           /* of live_bytes, from before a fork */
    struct counts python_arenas;                       /* their live bytes and bytes at the peak */
    struct table tables[GROUPING_COUNT]; /* by tag, site and stack; sorted by live bytes */
};

struct mappings mappings_at(struct moment *moment);
/* Adds a process, by tag, site and stack; one that has ended adds no live bytes. The peak becomes
 * the sum of the processes' peaks. Sort after the last. */
void mappings_add(struct mappings *sum, struct moment *moment, bool with_inherited);
void mappings_sort(struct mappings *mappings);
void mappings_free(struct mappings *mappings);

enum rss_part {
    RSS_HEAP,      /* bytes asked for, as far as the allocator's resident memory covers them */
    RSS_ALLOCATOR, /* its overhead and free lists */
    RSS_MAPPINGS,  /* the program's private anonymous mappings */
    RSS_STACKS,
    RSS_FILES, /* code, static data, mapped files and shared memory */
    RSS_OWN,   /* heaptag's */
    RSS_UNEXPLAINED,
    RSS_PART_COUNT,
};

/* A part's key in JSON ("heap_bytes") and its name for people ("heap"). */
struct rss_part_name {
    const char *key, *label;
};

extern const struct rss_part_name rss_part_names[RSS_PART_COUNT];
#define RSS_FILES_AND_SHARED "files and shared memory"

struct rss_account {
    int64_t rss_bytes;               /* 0 if unknown, and then so is all the rest */
    int64_t parts[RSS_PART_COUNT];   /* resident bytes, none negative, that sum to rss_bytes */
    int64_t heap_not_resident_bytes; /* at least this much was asked for and is not in memory */
    bool measured;   /* if not, only the total is known, and it is all unexplained */
    bool attached;   /* so what is unexplained has the blocks from before */
    bool estimated;  /* large ranges were sampled */
    bool earlier;    /* the process died, and the figures are from the last time that it measured */
    bool at_exit;    /* so after any teardown */
    int64_t time_us; /* of the figures */
    int64_t shared_bytes; /* the shared memory among RSS_FILES */
    bool shared_unknown;  /* there may be some, though none was measured */
    /* In a sum over processes: */
    size_t processes, processes_unknown; /* that it covers, and that it lacks */
    bool shared_once;                    /* a page that they share is counted once, not in each */
    int64_t pid;                         /* if all had ended: the one that it describes */
};

struct rss_account rss_account_at(const struct trace *trace, const struct snapshot *snapshot);

/* The accounts of several processes together. One that is zeroed is empty. */
struct rss_sum {
    struct rss_account whole;        /* of those that had not ended */
    struct rss_account proportional; /* the same, with each page divided among its sharers */
    struct rss_account largest;      /* of those that had */
    size_t unknown, unmeasured;      /* how many of the first lack RSS, and lack its parts */
    bool lacks_pss;
    bool lacks_heap; /* one that lacks its parts had a heap, unlike one that is just starting */
    int64_t own_bytes;
};

void rss_sum_add(struct rss_sum *sum, const struct moment *moment);
/* Where every process had ended, it is the account of the largest. */
struct rss_account rss_sum_close(const struct rss_sum *sum);

/* All of the above, as a report has it. */
struct memory {
    struct rss_account rss;
    struct mappings mappings;
    struct timeline timeline;
    struct growth growth;
};

/* With `last_us` not 0, growth is judged over that much of the end. */
struct memory memory_at(struct moment *moment, int64_t last_us);
void memory_free(struct memory *memory);

/* The same over the processes of a run, which are added one at a time, a parent before its
 * children. Of one process it gives what memory_at does. */
struct memory_sum *memory_sum_open(int64_t last_us);
void memory_sum_add(struct memory_sum *sum, struct moment *moment);
/* Frees the sum. */
struct memory memory_sum_close(struct memory_sum *sum);

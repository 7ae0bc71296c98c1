/* Where a process's memory is, and where it is going: its own mappings, the account of its resident
 * set, and what grows. Results point into their profile, which must outlive them. docs/memory.md
 * has the definitions. */
#pragma once

#include "report/model/timeline.h"
#include "report/query/query.h"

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
void mappings_free(struct mappings *mappings);
struct counts python_arenas_at(const struct moment *moment);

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

struct rss_account {
    int64_t rss_bytes;               /* 0 if unknown, and then so is all the rest */
    int64_t parts[RSS_PART_COUNT];   /* resident bytes, none negative, that sum to rss_bytes */
    int64_t heap_not_resident_bytes; /* at least this much was asked for and is not in memory */
    bool measured;   /* if not, only the total is known, and it is all unexplained */
    bool estimated;  /* large ranges were sampled */
    bool earlier;    /* the process died, and the figures are from the last time that it measured */
    int64_t time_us; /* of the figures */
};

struct rss_account rss_account_at(const struct trace *trace, const struct snapshot *snapshot);

enum course { COURSE_NONE, COURSE_STEADY, COURSE_LEVELLED };

struct trend {
    enum course course;
    const char *name;          /* the tag, or the site's function */
    const struct place *place; /* for a site */
    double bytes_per_second;   /* after warm-up; 0 unless steady */
    int64_t live_bytes;        /* at the last point that was judged */
};

struct trends {
    struct trend *rows;
    size_t count, capacity;
};

/* Over the whole run. Lists hold the steady, the fastest first, and then the levelled, the largest
 * first. */
struct growth {
    bool judged;            /* false when the run is too short or has too few points */
    int64_t from_us, to_us; /* the end of warm-up, and of the timeline */
    struct trend heap, rss, mapped;
    struct trends tags, sites;
};

/* All of the above, as a report has it. */
struct memory {
    struct rss_account rss;
    struct mappings mappings;
    struct timeline timeline;
    struct growth growth;
};

struct memory memory_at(struct moment *moment);
void memory_free(struct memory *memory);

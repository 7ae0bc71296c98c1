/* Where a process's memory is, and where it is going: its own mappings, the account of its resident
 * set, its timeline, and what grows. Whatever the trace held, lengths and orders are as stated
 * here. Results point into their profile, which must outlive them. docs/memory.md has the
 * definitions. */
#pragma once

#include "report/analysis/breakdown.h"

enum { UNKNOWN_BYTES = -1 };

/* The program's own mappings at one snapshot, apart from the heap. In a table's rows, `live_bytes`
 * is the address space still mapped, `live_blocks` is 0, `allocs` and `alloc_bytes` are the calls
 * and bytes so far, and `at_peak_bytes` is what the row held when the mappings were largest. */
struct mappings {
    int64_t live_bytes, peak_bytes;
    int64_t anonymous_bytes, shared_bytes, file_bytes; /* these sum to live_bytes */
    int64_t inherited_bytes;                           /* of live_bytes, from before a fork */
    int64_t python_arena_bytes, python_arena_peak_bytes;
    struct table tags, sites, stacks; /* sorted by live bytes */
};

/* Adds the hint about Python's arenas to the profile's limits. */
struct mappings mappings_at(struct profile *profile, const struct snapshot *snapshot);
void mappings_free(struct mappings *mappings);
/* Just their live_bytes, which needs no stacks. */
int64_t mapped_bytes_at(const struct snapshot *snapshot);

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

struct timeline_point {
    int64_t time_us, live_bytes;
    int64_t rss_bytes, mapped_bytes; /* or UNKNOWN_BYTES */
    int64_t seq;                     /* of the snapshot that it is, or -1 */
};

struct timeline_series {
    const char *name;
    int64_t *live_bytes; /* one for each point */
};

/* The recorded points and every snapshot whose time is known, so the first is the start. */
struct timeline {
    ARRAY(struct timeline_point) points; /* by time, unevenly spaced */
    /* As the process tagged them, whatever the profile's rules; the highest first. At each point
     * they sum to its live_bytes. */
    ARRAY(struct timeline_series) tags;
};

struct timeline timeline_of(const struct trace *trace);
void timeline_free(struct timeline *timeline);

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

struct growth growth_of(struct profile *profile, const struct timeline *timeline);
void growth_free(struct growth *growth);

/* All of the above, as a report has it. */
struct memory {
    struct rss_account rss;
    struct mappings mappings;
    struct timeline timeline;
    struct growth growth;
};

struct memory memory_at(struct profile *profile, const struct snapshot *snapshot);
void memory_free(struct memory *memory);

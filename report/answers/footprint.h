/* How memory outside the heap's figures changed between two moments: the resident set and the
 * program's own mappings, over one process or several. One that is zeroed is empty. It outlives the
 * profiles. */
#pragma once

#include "report/answers/memory.h"

struct footprint_change {
    struct rss_sum from, to;
    size_t processes;
    int64_t mapped_bytes;
    struct table mappings[GROUPING_COUNT]; /* by tag and by site; unsorted */
};

/* Either is NULL if the process was not there then. */
void footprint_change_add(struct footprint_change *change, struct moment *from, struct moment *to);
void footprint_change_free(struct footprint_change *change);

struct rss_change {
    bool known, has_parts;
    bool attached;        /* so what was there before is among the unexplained */
    bool shared_repeated; /* a page that several processes share is counted in each */
    int64_t from_bytes, to_bytes;
    /* Without `has_parts`, only heaptag's and perhaps the heap are told from the unexplained. */
    int64_t parts[RSS_PART_COUNT];
};

struct rss_change footprint_rss(const struct footprint_change *change);

/* Which figure tells of the growth best. heaptag's own memory is not growth. */
enum footprint_lead { LEAD_HEAP, LEAD_RSS, LEAD_MAPPINGS };
enum footprint_lead footprint_lead(const struct footprint_change *change, int64_t heap_change);

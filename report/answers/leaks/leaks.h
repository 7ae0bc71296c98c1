/* What scans say: which sites' blocks are lost, held or the runtime's, who holds them, and which
 * pin free memory. It sums any number of processes, and outlasts them. One that is zeroed is empty.
 */
#pragma once

#include "report/answers/question.h"
#include "report/answers/subject.h"
#include "report/model/scans.h"

/* How a shared holder's name ends. */
#define SHARED_MARK " (shared)"

/* Of a site, or of all. */
struct findings {
    struct portion of[FOUND_COUNT];
    struct portion suppressed;          /* of the lost, by `suppress` rules */
    struct portion before[FOUND_COUNT]; /* at the earlier scan */
};

/* Of a holder that stands for the interpreter's roots, or for one chain of sites under them. */
enum python_share { PYTHON_NONE, PYTHON_ITSELF, PYTHON_CHAIN };

/* A holder, or the blocks from one site that the holder or site above it keeps. */
struct keeper {
    uint32_t parent;          /* its index plus one; 0 for a holder */
    const char *name;         /* a holder's */
    const char *field;        /* the same by debug information, or NULL */
    bool shared, is_variable; /* a holder's */
    enum python_share python;
    const struct place *site; /* NULL for a holder */
    struct portion kept, before;
    int64_t moved_bytes;      /* of a holder's gain, what it may only have taken over from others */
    ARRAY(uint32_t) children; /* indices, the largest first */
};

/* The lost blocks of one site that were allocated by one stack. */
struct lost_stack {
    uint32_t site; /* its index in `sites` */
    struct portion lost;
    ARRAY(const struct place *) calls; /* innermost first */
};

struct scanned {
    const struct member *member;
    int64_t seq, earlier_seq; /* of the scans' snapshots; the second is -1 for none */
    int64_t pause_us;
    struct portion of[FOUND_RUNTIME + 1];
};

struct leaks {
    const char *tag;  /* if set, only its blocks count, and there are no holders */
    bool with_stacks; /* set it to have `stacks` filled */
    struct findings whole;
    struct table sites;              /* unsorted */
    ARRAY(struct findings) findings; /* beside `sites` */
    ARRAY(struct lost_stack) stacks;
    struct map stack_index;
    ARRAY(struct keeper) keepers;
    struct map keeper_index;
    ARRAY(uint32_t) holders; /* indices of keepers, the largest first */
    ARRAY(struct scanned) scanned;
    size_t compared;   /* processes that have an earlier scan; the others count as unchanged */
    bool free_unknown; /* some process has blocks that heaptag doesn't know */
    int64_t free_bytes, trimmable_bytes;
    struct limits limits;
};

/* Each process's latest scan up to `question->to`, set against the one at `from`, or else the one
 * before it. It fails if there is none. Free the answer whether or not this succeeds. */
bool leaks_make(struct leaks *leaks, struct subject *subject, const struct question *question,
                struct failure *failure);
/* The same for the last scans. If no process has one, it is false at once. */
bool leaks_stored(struct leaks *leaks, struct subject *subject);
void leaks_free(struct leaks *leaks);

/* Adds the sites of one scan, as the later or the earlier. What bears on it goes to the profile's
 * limits. */
void leaks_add_sites(struct leaks *leaks, struct profile *profile, const struct scan *scan,
                     bool earlier);

/* Why a process has no scan, and what to do about it. */
const char *why_unscanned(const struct trace *trace);

typedef ARRAY(uint32_t) index_array;

/* The indices of the sites that have some of a finding, the largest first. The caller frees them.
 */
index_array leaks_sites_with(const struct leaks *leaks, enum found finding);

/* stacks.c */
void leaks_add_stack(struct leaks *leaks, struct profile *profile, uint32_t site, uint32_t node,
                     struct portion lost);
/* The indices of a site's, the largest first. The caller frees them. */
index_array leaks_stacks_of(const struct leaks *leaks, uint32_t site);

/* moves.c */
/* Sets `moved_bytes`, once the holders are in order. */
void leaks_find_moves(struct leaks *leaks);
/* Its change since the earlier scan, less that. */
int64_t holder_growth(const struct keeper *holder);

/* holders.c */
void leaks_add_holders(struct leaks *leaks, struct profile *profile, const struct scan *scan,
                       bool earlier);
void leaks_order_holders(struct leaks *leaks);
/* The next step on a holder's path, which follows what is largest; or NULL. */
const struct keeper *keeper_next(const struct leaks *leaks, const struct keeper *holder,
                                 const struct keeper *step);

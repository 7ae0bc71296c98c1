/* Walking the calling thread's stack by the cached rules, to its node in the ledger. The walk reads
 * only words that are known to be readable, checks each step by a frame pointer, and writes nothing
 * to the stack. It uses little stack itself, and takes a lock only for a call that is new to the
 * process. */
#pragma once

#include "preload/cpu/cpu.h"
#include "tagger/format/ledger.h"

#include <pthread.h>

enum {
    READINGS_MAX = 3 * STACK_MAX_CALLS,
    FRAME_SIZES = 1024,
    /* No walk that a memo may hold has a reading here. */
    READING_END = offsetof(struct wrapper_frame, return_address),
};

struct account;

struct walker {
    /* The part of the thread's own stack that is known to be readable. */
    uintptr_t stack_low;
    uintptr_t stack_top;
    bool stack_low_is_final;
    uintptr_t frame;         /* the wrapper's, in the last walk */
    uintptr_t readable_page; /* of another stack, during one walk */
    uintptr_t genuine_end;   /* the last walk showed that its stack reaches at least this far */

    bool whole;       /* the last walk reached the stack's base */
    bool interrupted; /* it passed through a signal handler */
    bool plain;       /* it left only plain frames, and so would go the same from any depth */
    bool strayed;     /* it read outside the thread's own stack */
    bool unlisted;    /* it read a word that no reading can stand for */
    unsigned depth;
    unsigned reading_count;
    unsigned last_depth;
    struct {
        uint32_t call;
        uint32_t node;
    } last[STACK_MAX_CALLS];               /* the stack walked before, outermost first */
    uint32_t calls[STACK_MAX_CALLS];       /* innermost first */
    uint32_t ends[STACK_MAX_CALLS];        /* of their frames, in bytes above the wrapper's; or 0 */
    int32_t frame_sizes[FRAME_SIZES];      /* by their places on the stack, as last seen */
    struct reading readings[READINGS_MAX]; /* in the order that the walk made them */
};

/* At the start, which comes before the second thread. */
void walker_note_first_thread(void);

/* Before a thread is made with these attributes, which may be NULL. */
void walker_expect_thread(const pthread_attr_t *attributes);

/* By the thread that will use it. */
void walker_open(struct walker *walker);

/* Walks the stack that called the wrapper. */
void walker_gather(struct walker *walker, const struct wrapper_frame *frame);

/* The node of these calls, innermost first; or NO_NODE. */
uint32_t walker_node(struct walker *walker, const uint32_t *calls, unsigned depth);

/* The account's cell for these calls, within the budget for stacks. It may overwrite them. */
uint32_t walker_cell(struct walker *walker, const struct account *account, uint32_t *calls,
                     unsigned depth);

/* Records that a stack had more than STACK_MAX_CALLS. */
void walker_note_cut(void);

/* Whether the words that the last walk read will be there whenever the same calls are made from the
 * same frame. At the base of a hand-made coroutine a walk may stray into a neighbouring mapping. */
bool walker_readings_last(const struct walker *walker);

/* Whether a page above the stack pointer can be read. `walker` may be NULL. */
bool walker_can_read(struct walker *walker, uintptr_t pointer, uintptr_t page);

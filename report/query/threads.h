/* Which row of a table each of a process's threads belongs to. */
#pragma once

#include "report/model/trace.h"

/* The name of the row for what damage to a trace leaves with no tag, thread or stack. */
#define UNATTRIBUTED "(unattributed)"

enum thread_match {
    THREADS_APART,   /* each has its own row */
    THREADS_FOLDED,  /* the finished ones of each name share a row */
    THREADS_BY_NAME, /* all of each name do, in any process */
};

/* One thread, or several that share a row. */
struct thread {
    uint64_t key;
    const char *name;
    int64_t id, count;
    int64_t tid; /* 0 for several */
    bool finished;
    bool superseded; /* it is known only from a snapshot before the one that describes threads */
};

struct threads {
    enum thread_match match;
    const struct trace *trace;
    const struct snapshot *now; /* threads have the name and state that they have at this one */
    ARRAY(struct thread) rows;
    struct map by_key, by_id;
};

struct threads threads_at(const struct trace *trace, const struct snapshot *now,
                          enum thread_match match);
/* Adds the threads of another snapshot that are not yet known. */
void threads_add(struct threads *threads, const struct snapshot *snapshot);
/* By the id that cells have. One that is not known is named (unattributed). */
struct thread threads_find(const struct threads *threads, uint32_t id);
void threads_free(struct threads *threads);

/* The limits of several processes as those of one answer. A limit that many share is listed once
 * and says whose it is, and a rule or hook is idle only if it is in every process. The limits of
 * one process come out as they went in. A pool that is zeroed is empty. */
#pragma once

#include "report/answers/scene.h"
#include "report/model/hooks.h"

struct pool_limit {
    struct limit limit; /* as the first process had it */
    int64_t pid;
    size_t processes, last_process;
    bool varies; /* the figures in its text differ between processes */
};

struct pool_limits {
    ARRAY(struct pool_limit) limits;
    struct hooks hooks;
    struct map by_wording, by_function;
    size_t processes, with_rules;
    bool has_others; /* see pool_limits_excuse */
};

/* Adds one process, with what answer_limits and the like gave for it. */
void pool_limits_add(struct pool_limits *pool, const struct moment *moment,
                     const struct limits *own);
/* The same, with what answer_limits gives for these figures. */
void pool_limits_of(struct pool_limits *pool, const struct moment *moment, unsigned figures);
/* Whether it has a limit on an idle rule or hook. */
bool pool_limits_any_idle(const struct pool_limits *pool);
/* Makes a rule or hook idle only if it is so in other processes too, which the answer is not of. */
void pool_limits_excuse(struct pool_limits *pool, const struct pool_limits *others);
void pool_limits_free(struct pool_limits *pool);
/* Adds the result to `limits`, with those of the closed scene if it is not NULL. Empties the pool.
 */
void pool_limits_finish(struct pool_limits *pool, const struct scene *scene, struct limits *limits);

/* Adds what naming calls has met since the profile, which may be NULL, was added to a pool. */
void limits_add_late(struct limits *limits, const struct profile *profile);

/* One query over every process of an open scene, which it closes. It adds the limits on the heap.
 */
struct table scene_table(struct scene *scene, struct subject *subject, const struct query *query,
                         struct limits *limits);

/* Drops from one process's limits those on idle rules and hooks that its pool does not have. */
void limits_keep_pooled(struct limits *own, const struct limits *pooled);

#include "report/answers/pool_limits.h"

#include <ctype.h>

#include "report/answers/limits.h"

enum { HOOKS_NAMED = 4, FEW_PROCESSES = 3 };

/* The same for two texts that differ only in their figures. */
static uint64_t wording_of(const struct limit *limit) {
    uint64_t key = key_join(0, (uintptr_t)limit->code);
    if (limit->id == LIMIT_RULE_UNMATCHED) return key_join(key, (uintptr_t)limit->text);
    for (const char *at = limit->text; *at; at++)
        if (!isdigit((unsigned char)*at) && *at != ',') key = key_join(key, (unsigned char)*at);
    return key;
}

static bool is_of_idleness(const struct limit *limit) {
    return limit->id == LIMIT_RULE_UNMATCHED || limit->id == LIMIT_HOOK_NEVER_FIRED;
}

static void add_limit(struct pool_limits *pool, const struct limit *limit, int64_t pid) {
    uint64_t key = wording_of(limit);
    struct pool_limit *row = array_keyed(&pool->limits, &pool->by_wording, key);
    /* Two of one process are both kept. */
    if (row->last_process == pool->processes)
        row = array_keyed(&pool->limits, &pool->by_wording, key_join(key, (uintptr_t)limit->text));
    if (!row->processes) *row = (struct pool_limit){.limit = *limit, .pid = pid};
    row->processes++;
    row->last_process = pool->processes;
    row->varies |= row->limit.text != limit->text;
}

void pool_limits_add(struct pool_limits *pool, const struct moment *moment,
                     const struct limits *own) {
    struct profile *profile = moment->profile;
    profile->limits_pooled = profile->limits.count;
    pool->processes++;
    pool->with_rules += profile->rules || profile->trace.rules.count;
    array_each (limit, own) add_limit(pool, limit, profile->trace.header.pid);
    struct hooks hooks = hooks_at(moment->snapshot);
    array_each (hook, &hooks) {
        if (hook->refused) continue;
        struct hook *row = array_keyed(&pool->hooks, &pool->by_function, hook_key(hook));
        hook->fired |= row->fired;
        *row = *hook;
    }
    free(hooks.rows);
}

void pool_limits_of(struct pool_limits *pool, const struct moment *moment, unsigned figures) {
    struct limits own = {0};
    answer_limits(&own, moment, figures);
    pool_limits_add(pool, moment, &own);
    free(own.rows);
}

bool pool_limits_any_idle(const struct pool_limits *pool) {
    array_each (row, &pool->limits)
        if (is_of_idleness(&row->limit)) return true;
    return false;
}

void pool_limits_excuse(struct pool_limits *pool, const struct pool_limits *others) {
    pool->has_others = others->processes;
    array_each (row, &pool->limits) {
        if (row->limit.id != LIMIT_RULE_UNMATCHED) continue;
        uint32_t position = map_get(&others->by_wording, wording_of(&row->limit));
        size_t unmatched = position ? others->limits.rows[position - 1].processes : 0;
        if (unmatched < others->with_rules) row->processes = 0;
    }
    array_each (hook, &pool->hooks) {
        uint32_t position = map_get(&others->by_function, hook_key(hook));
        hook->fired |= position && others->hooks.rows[position - 1].fired;
    }
}

static void add_never_fired(const struct pool_limits *pool, struct limits *limits) {
    const char *names = "";
    size_t count = 0;
    array_each (hook, &pool->hooks)
        if (!hook->fired && count++ < HOOKS_NAMED)
            names = name_printf("%s%s%s", names, *names ? ", " : "", hook->name);
    if (count)
        limits_add(limits, LIMIT_HOOK_NEVER_FIRED,
                   "hooked but never called in any process, or perhaps inlined: %s%s", names,
                   count > HOOKS_NAMED ? name_printf(" and %zu more", count - HOOKS_NAMED) : "");
}

static const char *whose(const struct pool_limit *row) {
    long long pid = row->pid;
    if (row->processes == 1) return name_printf("pid %lld", pid);
    if (row->processes > FEW_PROCESSES && !row->varies)
        return name_printf("in %zu processes", row->processes);
    return name_printf("pid %lld, and %s %zu more", pid,
                       row->varies ? "much the same in" : "likewise", row->processes - 1);
}

static void add_pooled(const struct pool_limits *pool, const struct pool_limit *row,
                       struct limits *limits) {
    struct limit limit = row->limit;
    bool everywhere = row->processes == pool->processes;
    switch (limit.id) {
    case LIMIT_HOOK_NEVER_FIRED:
        add_never_fired(pool, limits);
        return;
    case LIMIT_RULE_UNMATCHED:
        if (row->processes < pool->with_rules) return;
        break;
    case LIMIT_NOTHING_MEASURED:
        if (!everywhere) return;
        break;
    case LIMIT_MACHINE_TIMES: /* these are not about a process */
    case LIMIT_PRUNED:
    case LIMIT_TRACE_UNREADABLE:
        break;
    default:
        if (everywhere && !row->varies && limit.id != LIMIT_ABNORMAL_EXIT) break;
        limit.text = name_printf("%s: %s", whose(row), limit.text);
    }
    limits_put(limits, limit);
}

void pool_limits_finish(struct pool_limits *pool, const struct scene *scene,
                        struct limits *limits) {
    array_each (row, &pool->limits) {
        if (pool->processes == 1 && !(pool->has_others && is_of_idleness(&row->limit)))
            limits_put(limits, row->limit);
        else if (scene && row->limit.id == LIMIT_SAMPLED)
            sampled_limit(limits, scene->sample_bytes, &scene->heap);
        else
            add_pooled(pool, row, limits);
    }
    if (scene) scene_limits(limits, scene);
    pool_limits_free(pool);
}

void pool_limits_free(struct pool_limits *pool) {
    free(pool->limits.rows);
    free(pool->hooks.rows);
    map_free(&pool->by_wording);
    map_free(&pool->by_function);
    *pool = (struct pool_limits){0};
}

void limits_add_late(struct limits *limits, const struct profile *profile) {
    if (!profile) return;
    for (size_t i = profile->limits_pooled; i < profile->limits.count; i++)
        if (profile->limits.rows[i].id != LIMIT_RULE_UNMATCHED)
            limits_put(limits, profile->limits.rows[i]);
}

struct table scene_table(struct scene *scene, struct subject *subject, const struct query *query,
                         struct limits *limits) {
    struct table table = {0};
    struct pool_limits pool = {0};
    subject->keeps_cited = query->keys & KEY(BY_STACK);
    for (struct member *member = NULL; (member = subject_next(subject, member));) {
        struct moment moment;
        if (!scene_take(scene, subject, member, &moment)) continue;
        query_add(&table, query, &moment, 1);
        pool_limits_of(&pool, &moment, OF_ALL_HEAP);
        moment_free(&moment);
    }
    scene_close(scene);
    limits_merge(limits, &subject->limits);
    pool_limits_finish(&pool, scene, limits);
    return table;
}

void limits_keep_pooled(struct limits *own, const struct limits *pooled) {
    size_t kept = 0;
    array_each (limit, own) {
        bool of_hooks = limit->id == LIMIT_HOOK_NEVER_FIRED;
        const struct limit *found = is_of_idleness(limit) ? NULL : limit;
        array_each (other, pooled)
            if (!found && other->id == limit->id && (of_hooks || other->text == limit->text))
                found = other;
        if (found) own->rows[kept++] = *found;
    }
    own->count = kept;
}

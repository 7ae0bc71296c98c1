/* What scans say. docs/json.md lists the keys. */
#include "report/json/leaks.h"

struct writing {
    const struct leaks *leaks;
    size_t top;
};

static json_t *with_portion(json_t *object, struct portion portion) {
    set_integer(object, "bytes", portion.bytes);
    set_integer(object, "blocks", portion.blocks);
    return object;
}

static json_t *with_change(json_t *object, const struct leaks *leaks, struct portion now,
                           struct portion before) {
    if (leaks->compared)
        set_integer(object, "change_bytes", wrapping_add(now.bytes, before.bytes, -1));
    return with_portion(object, now);
}

static json_t *with_findings(json_t *object, const struct leaks *leaks,
                             const struct findings *findings, enum found finding) {
    with_change(object, leaks, findings->of[finding], findings->before[finding]);
    if (finding == FOUND_PINNED) {
        set_integer(object, "blocks", findings->of[FOUND_PINNING].blocks);
        set_integer(object, "pinning_bytes", findings->of[FOUND_PINNING].bytes);
    }
    if (finding != FOUND_LOST) return object;
    set_integer(object, "direct_bytes", findings->of[FOUND_HEADS].bytes);
    set_integer(object, "direct_blocks", findings->of[FOUND_HEADS].blocks);
    set_integer(object, "hanging_bytes", findings->of[FOUND_HANGING].bytes);
    set_integer(object, "suppressed_bytes", findings->suppressed.bytes);
    return object;
}

static json_t *stacks_json(const struct leaks *leaks, uint32_t site) {
    index_array stacks = leaks_stacks_of(leaks, site);
    json_t *rows = json_array();
    array_each (index, &stacks) {
        const struct lost_stack *stack = &leaks->stacks.rows[*index];
        json_t *calls = json_array();
        array_each (call, &stack->calls) json_array_append_new(calls, place_json(*call, true));
        json_array_append_new(rows, with_portion(json_pack("{so}", "calls", calls), stack->lost));
    }
    free(stacks.rows);
    return rows;
}

static void set_sites(json_t *object, const char *key, struct writing writing, enum found finding) {
    const struct leaks *leaks = writing.leaks;
    index_array sites = leaks_sites_with(leaks, finding);
    json_t *rows = json_array();
    for (size_t i = 0; i < sites.count && i < writing.top; i++) {
        json_t *row = with_findings(place_json(leaks->sites.rows[sites.rows[i]].site, true), leaks,
                                    &leaks->findings.rows[sites.rows[i]], finding);
        if (finding == FOUND_LOST && leaks->with_stacks)
            json_object_set_new(row, "stacks", stacks_json(leaks, sites.rows[i]));
        json_array_append_new(rows, row);
    }
    json_object_set_new(object, key, rows);
    count_omitted(object, key, sites.count - json_array_size(rows));
    free(sites.rows);
}

static json_t *step_json(const struct leaks *leaks, const struct keeper *step) {
    return with_change(place_json(step->site, true), leaks, step->kept, step->before);
}

static json_t *tree_json(const struct leaks *leaks, const struct keeper *keeper, unsigned depth) {
    enum { DEPTH_MAX = 64 }; /* which only a damaged trace reaches */
    json_t *rows = json_array();
    array_each (index, &keeper->children) {
        const struct keeper *child = &leaks->keepers.rows[*index];
        json_t *row = step_json(leaks, child);
        if (depth < DEPTH_MAX)
            json_object_set_new(row, "keeps", tree_json(leaks, child, depth + 1));
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *holder_json(struct writing writing, const struct keeper *holder) {
    const struct leaks *leaks = writing.leaks;
    json_t *object =
        json_pack("{so sb}", "root", text_json(holder->name), "shared", holder->shared);
    if (holder->field) json_object_set_new(object, "field", text_json(holder->field));
    with_change(object, leaks, holder->kept, holder->before);
    if (leaks->compared) set_integer(object, "moved_bytes", holder->moved_bytes);
    json_t *path = json_array();
    for (const struct keeper *step = holder; (step = keeper_next(leaks, holder, step));)
        json_array_append_new(path, step_json(leaks, step));
    json_object_set_new(object, "path", path);
    if (writing.top == SIZE_MAX) json_object_set_new(object, "keeps", tree_json(leaks, holder, 0));
    return object;
}

static const char *const finding_keys[] = {"lost", "held", "runtime"};

static json_t *scanned_json(const struct scanned *scanned) {
    const struct member *member = scanned->member;
    json_t *object = process_json(&member->header, member->path, member->fate, member->signal);
    set_integer(object, "snapshot", scanned->seq);
    if (scanned->earlier_seq >= 0) set_integer(object, "from_snapshot", scanned->earlier_seq);
    set_integer(object, "pause_us", scanned->pause_us);
    for (size_t i = 0; i < COUNT_OF(finding_keys); i++)
        set_integer(object, name_printf("%s_bytes", finding_keys[i]), scanned->of[i].bytes);
    return object;
}

json_t *leaks_json(const struct leaks *leaks, size_t top) {
    struct writing writing = {leaks, top};
    json_t *object = json_object();
    for (enum found finding = 0; finding <= FOUND_RUNTIME; finding++) {
        json_t *part = with_findings(json_object(), leaks, &leaks->whole, finding);
        set_sites(part, "sites", writing, finding);
        json_object_set_new(object, finding_keys[finding], part);
    }
    json_t *holders = json_array(), *processes = json_array();
    for (size_t i = 0; i < leaks->holders.count && i < top; i++)
        json_array_append_new(holders,
                              holder_json(writing, &leaks->keepers.rows[leaks->holders.rows[i]]));
    json_object_set_new(object, "holders", holders);
    count_omitted(object, "holders", leaks->holders.count - json_array_size(holders));
    set_sites(object, "doubtful", writing, FOUND_DOUBTFUL);
    set_sites(object, "pinned", writing, FOUND_PINNED);
    json_object_set_new(object, "free_bytes",
                        leaks->free_unknown ? json_null() : json_integer(leaks->free_bytes));
    json_object_set_new(object, "trimmable_bytes",
                        leaks->free_unknown ? json_null() : json_integer(leaks->trimmable_bytes));
    for (size_t i = 0; i < leaks->scanned.count && i < top; i++)
        json_array_append_new(processes, scanned_json(&leaks->scanned.rows[i]));
    json_object_set_new(object, "processes", processes);
    count_omitted(object, "processes", leaks->scanned.count - json_array_size(processes));
    json_object_set_new(object, "limits", limits_json(&leaks->limits));
    return object;
}

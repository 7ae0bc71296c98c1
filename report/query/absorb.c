#include "report/query/absorb.h"

#include "report/model/sealed.h"
#include "report/query/runtimes.h"

/* The row with that key, in an array whose row 0 stands for none. */
#define id_for(array, index, key)                  \
    ({                                             \
        uint32_t id_ = map_number(index, key) + 1; \
        array_reach(array, (size_t)id_ + 1);       \
        id_;                                       \
    })

static uint64_t key_of(const uint64_t *words, size_t count) {
    uint64_t key = 0;
    while (count--) key = key_join(key, *words++);
    return key;
}
#define KEY_OF(...) key_of((uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))

static uint32_t add_module(struct totals *totals, const struct module *module) {
    uint32_t id = id_for(&totals->stacks.modules, &totals->index.modules,
                         KEY_OF((uintptr_t)module->name, (uintptr_t)module->path,
                                (uintptr_t)module->build_id, module->fingerprint, module->runtime));
    totals->stacks.modules.rows[id] = *module;
    return id;
}

static void keep_naming(struct call_naming *kept, const struct call_naming *naming) {
    if (!naming || (kept->lines.count && !naming_is_better(naming, kept, true))) return;
    struct call_naming copy = {.lack = naming->lack};
    array_each (alias, &naming->aliases) *array_add(&copy.aliases) = *alias;
    array_each (line, &naming->lines) *array_add(&copy.lines) = *line;
    naming_free(kept);
    *kept = copy;
}

/* A JIT's addresses mean nothing in another process, so its calls go by their names. */
static uint32_t add_call(struct totals *totals, struct profile *profile, struct sealed *sealed,
                         uint32_t own_id) {
    struct call call = profile->stacks.calls.rows[own_id];
    const struct call_naming *naming = NULL;
    const char *name = call.name;
    if (!call.module && !call.name) {
        naming = symbols_naming(profile->symbols, own_id);
        if (naming && !naming->lines.count) naming = NULL;
        if (naming) name = naming->lines.rows[0].symbol ?: naming->lines.rows[0].function;
        call.address = call.function = 0;
    }
    uint32_t own_module = call.module;
    if (own_module) call.module = add_module(totals, &profile->stacks.modules.rows[own_module]);
    size_t known = totals->stacks.calls.count;
    uint32_t id = id_for(&totals->stacks.calls, &totals->index.calls,
                         KEY_OF(call.module, call.address, call.function, (uintptr_t)name,
                                (uintptr_t)call.file, (uint64_t)call.line));
    array_reach(&totals->namings, (size_t)id + 1);
    if (naming) call.address = id;
    totals->stacks.calls.rows[id] = call;
    if (own_module && !call.name) {
        if (id >= known && !profile->trace.header.pruned)
            naming = symbols_news(profile->symbols, own_id);
        if (!naming && !totals->namings.rows[id].lines.count)
            naming = sealed_find(sealed, &profile->trace, own_module, call.address);
    }
    keep_naming(&totals->namings.rows[id], naming);
    return id;
}

/* For each of the process's nodes, the totals' node. The caller frees it. */
static uint32_t *add_stacks(struct totals *totals, struct profile *profile) {
    const struct stacks *stacks = &profile->stacks;
    array_reach(&totals->stacks.modules, 1);
    array_reach(&totals->stacks.calls, 1);
    array_reach(&totals->stacks.nodes, 1);
    uint32_t *calls = xcalloc(stacks->calls.count, sizeof *calls);
    uint32_t *nodes = xcalloc(stacks->nodes.count, sizeof *nodes);
    struct sealed sealed = {0};
    for (uint32_t id = 1; id < stacks->nodes.count; id++) {
        struct node own = stacks->nodes.rows[id];
        if (own.call && !calls[own.call])
            calls[own.call] = add_call(totals, profile, &sealed, own.call);
        struct node node = {.parent = nodes[own.true_parent], .call = calls[own.call]};
        nodes[id] =
            id_for(&totals->stacks.nodes, &totals->index.nodes, KEY_OF(node.parent, node.call));
        totals->stacks.nodes.rows[nodes[id]] = node;
    }
    sealed_free(&sealed);
    free(calls);
    return nodes;
}

static uint32_t add_tag_name(struct totals *totals, const struct trace *trace, uint32_t own_id) {
    const char *name = trace_tag_name(trace, own_id);
    if (!name) return 0;
    const char **row = array_keyed(&totals->tag_names, &totals->index.tag_names, (uintptr_t)name);
    *row = name;
    return (uint32_t)(row - totals->tag_names.rows) + 1;
}

static struct tally *add_tally(struct tallies *tallies, struct map *index, const struct tally *own,
                               struct counts counts) {
    struct tally *tally = array_keyed(tallies, index, (uintptr_t)own->name);
    tally->name = own->name;
    counts_add(&tally->counts, &counts, 1);
    return tally;
}

static void add_tallies(struct totals *totals, const struct moment *moment,
                        const struct snapshot *source, struct map *threads) {
    array_each (own, &source->tags)
        add_tally(&totals->tags, &totals->index.tags, own,
                  moment_share(moment, source, own->counts));
    array_each (own, &source->threads) {
        struct tally *thread = add_tally(&totals->threads, &totals->index.threads, own,
                                         moment_share(moment, source, own->counts));
        if (source == moment->snapshot || !thread->count)
            thread->count = saturating_add(thread->count, own->count);
        *map_slot(threads, (uint64_t)own->id) = (uint32_t)(thread - totals->threads.rows) + 1;
    }
}

static void take_peak(struct totals *totals, struct moment *moment) {
    if (moment->heap.at_peak_bytes <= totals->heap.at_peak_bytes) {
        moment_leave_peak(moment);
        return;
    }
    totals->heap.at_peak_bytes = 0;
    totals->peak_error_bytes = moment->peak->peak_error_bytes;
    array_each (tag, &totals->tags) tag->counts.at_peak_bytes = 0;
    array_each (thread, &totals->threads) thread->counts.at_peak_bytes = 0;
    array_each (cell, &totals->cells) cell->counts.at_peak_bytes = 0;
}

static void add_heap(struct totals *totals, struct moment *moment) {
    const struct trace *trace = &moment->profile->trace;
    take_peak(totals, moment);
    counts_add(&totals->heap, &moment->heap, 1);
    struct map threads = {0};
    if (moment->peak != moment->snapshot && !moment->off_peak)
        add_tallies(totals, moment, moment->peak, &threads);
    add_tallies(totals, moment, moment->snapshot, &threads);
    const struct cells *cells = moment_cells(moment);
    uint32_t *nodes = add_stacks(totals, moment->profile);
    array_each (own, cells) {
        struct cell cell = {.node = nodes[own->node],
                            .thread = map_get(&threads, own->thread),
                            .tag = add_tag_name(totals, trace, own->tag),
                            .pushed_tag = add_tag_name(totals, trace, own->pushed_tag),
                            .scope_tag = add_tag_name(totals, trace, own->scope_tag)};
        struct cell *sum =
            array_keyed(&totals->cells, &totals->index.cells,
                        KEY_OF(cell.node, cell.thread, cell.tag, cell.pushed_tag, cell.scope_tag));
        cell.counts = sum->counts;
        counts_add(&cell.counts, &own->counts, 1);
        *sum = cell;
    }
    array_each (own, &moment->snapshot->sizes) {
        struct size_class *size =
            array_keyed(&totals->sizes, &totals->index.sizes, (uint64_t)own->up_to_bytes);
        *size = (struct size_class){own->up_to_bytes, saturating_add(size->allocs, own->allocs)};
    }
    free(nodes);
    map_free(&threads);
}

/* One text stands for each code, so that the list is bounded. */
static void add_limits(struct totals *totals, const struct limits *limits) {
    array_each (limit, limits) {
        if (limit->id == LIMIT_PRUNED || limit->id == LIMIT_HOOK_NEVER_FIRED) continue;
        const char *key = limit->id == LIMIT_RULE_UNMATCHED ? limit->text : limit->code;
        struct counted_limit *row =
            array_keyed(&totals->limits, &totals->index.limits, (uintptr_t)key);
        if (!row->traces++) row->limit = *limit;
    }
}

/* Without these, a hook that only ended workers called would seem idle. */
static void add_fired_hooks(struct totals *totals, const struct snapshot *snapshot) {
    struct hooks hooks = hooks_at(snapshot);
    array_each (hook, &hooks)
        if (hook->fired) *array_keyed(&totals->fired, &totals->index.fired, hook_key(hook)) = *hook;
    free(hooks.rows);
}

static void add_header(struct totals *totals, const struct moment *moment) {
    const struct trace *trace = &moment->profile->trace;
    struct trace_header *sum = &totals->header, own = trace->header;
    if (!totals->traces++) {
        sum->allocator = own.allocator;
        sum->page_bytes = own.page_bytes;
        sum->start_unix_us = INT64_MAX;
        array_each (rule, &trace->rules) *array_add(&totals->rules) = *rule;
    }
    int64_t start = sane_figure(own.start_unix_us), end = start + moment->snapshot->time_us;
    if (start < sum->start_unix_us) {
        sum->start_unix_us = start;
        sum->ppid = own.ppid;
    }
    if (end > totals->end_unix_us) totals->end_unix_us = end;
    sum->pruned = saturating_add(sum->pruned, own.pruned ?: 1);
    if (totals->traces == 1 && trace->overlap.steps.count)
        array_each (step, &trace->overlap.steps) *array_add(&totals->overlap.steps) = *step;
    else /* A process that was killed may have no time for its end. */
        overlap_add(&totals->overlap, start, moment->snapshot->time_us ? end : INT64_MAX,
                    own.pruned ? own.peaks_bytes : moment->heap.at_peak_bytes);
}

bool totals_absorb(struct totals *totals, struct profile *profile) {
    const struct trace *trace = &profile->trace;
    const struct snapshot *last = trace_last(trace);
    struct timing timing = timing_at(trace, last);
    const char *cost = timing.line ? name_of(cost_unit_names[timing.cost]) : totals->cost;
    timing_free(&timing);
    if (totals->cost && cost != totals->cost) return false;
    totals->cost = cost;
    totals->timing.for_a_trace = true;
    timing_sum_add(&totals->timing, trace, NULL, last, SIGHT_WHOLE);
    struct moment moment = moment_at(profile, last);
    add_header(totals, &moment);
    add_heap(totals, &moment);
    add_fired_hooks(totals, last);
    add_limits(totals, &trace->limits);
    add_limits(totals, &last->limits);
    /* Totals keep no mappings to tell these from. */
    struct limits of_runtimes = {0};
    runtimes_add_limits(&of_runtimes, &moment);
    add_limits(totals, &of_runtimes);
    free(of_runtimes.rows);
    moment_free(&moment);
    return true;
}

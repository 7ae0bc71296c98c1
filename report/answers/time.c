#include "report/answers/time.h"

#include <string.h>

bool entry_is_chosen(const struct entry *entry) {
    return class_has(entry->class, TRAIT_CHOSEN);
}

bool entry_is_scope(const struct entry *entry) {
    return entry->kind != ENTRY_HOSTCALL;
}

bool entry_is_working_call(const struct entry *entry) {
    return entry->kind == ENTRY_HOSTCALL && !class_has(entry->class, TRAIT_IDLE);
}

bool entry_tags_blocks(const struct entry *entry) {
    return entry->kind == ENTRY_SPAN || entry->kind == ENTRY_ENDPOINT || entry->kind == ENTRY_TIMER;
}

bool timing_has_scopes(const struct timing *timing) {
    array_each (entry, &timing->entries)
        if (entry_is_chosen(entry)) return true;
    return timing->frames.whole.count || timing->requests.whole.count ||
           timing->frames.warmup.count || timing->requests.warmup.count || timing->requests.open;
}

/* Instructions and times can't be compared, so entries in instructions come first. */
static int by_cost(const void *left, const void *right) {
    const struct entry *a = left, *b = right;
    return ORDER(b->in_instructions, a->in_instructions) ?: ORDER(b->total, a->total) ?: entries_by_name(a, b);
}

static int loads_by_cost(const void *a, const void *b) {
    return ORDER(((const struct load_sum *)b)->total_ns, ((const struct load_sum *)a)->total_ns);
}

struct entries timing_rank(const struct timing *timing, bool (*wanted)(const struct entry *)) {
    struct entries ranking = {0};
    array_each (entry, &timing->entries)
        if (wanted(entry)) *array_add(&ranking) = *entry;
    array_sort(&ranking, by_cost);
    return ranking;
}

void timing_sort_by_cost(struct timing *timing) {
    array_sort(&timing->entries, by_cost);
    for (size_t i = 0; i < SPLIT_COUNT; i++) array_sort(&timing->hostcalls[i], by_cost);
    array_sort(&timing->loads, loads_by_cost);
}

const char *costliest_scope(const struct timing *timing, const struct entry *call) {
    ARRAY(int64_t) totals = {0};
    struct map by_scope = {0};
    const char *costliest = "";
    int64_t most = -1;
    array_each (sum, &timing->hostcalls[SPLIT_BY_SCOPE]) {
        if (entry_key(&sum->calls) != entry_key(call)) continue;
        int64_t *total = array_keyed(&totals, &by_scope, (uintptr_t)sum->scope);
        *total = saturating_add(*total, sum->calls.total);
        if (*total <= most) continue;
        most = *total;
        costliest = sum->scope;
    }
    free(totals.rows);
    map_free(&by_scope);
    return costliest;
}

struct load_sum loads_sum(const struct timing *timing, const char *when, const char *outcome) {
    struct load_sum sum = {0};
    array_each (row, &timing->loads) {
        if ((when && strcmp(row->when, when) != 0) ||
            (outcome && strcmp(row->outcome, outcome) != 0))
            continue;
        sum.count = saturating_add(sum.count, row->count);
        sum.total_ns = saturating_add(sum.total_ns, row->total_ns);
        sum.find_ns = saturating_add(sum.find_ns, row->find_ns);
        sum.map_ns = saturating_add(sum.map_ns, row->map_ns);
        sum.link_ns = saturating_add(sum.link_ns, row->link_ns);
    }
    return sum;
}

const struct named_requests *name_holding_most(const struct record_summary *requests) {
    const struct named_requests *most = NULL;
    array_each (name, &requests->names)
        if (held_by(name) > (most ? held_by(most) : 0)) most = name;
    return most;
}

const struct named_requests *name_emptied_most(const struct record_summary *requests) {
    const struct named_requests *holder = name_holding_most(requests), *most = NULL;
    array_each (name, &requests->names)
        if (name->teardown_bytes >= (most ? most->teardown_bytes : TEARDOWN_NOTABLE_BYTES))
            most = name;
    int64_t held = holder ? held_by(holder) : 0;
    return most && most->teardown_bytes / 2 > held && most->teardown_bytes > requests->outside_bytes
               ? most
               : NULL;
}

bool most_is_held_outside(const struct record_summary *requests) {
    const struct named_requests *most = name_holding_most(requests);
    return requests->outside_bytes > (most ? held_by(most) : 0);
}

enum sight sight_of_names(const struct limits *limits) {
    enum sight sight = SIGHT_WHOLE;
    array_each (limit, limits) {
        struct limit_effects effects = limit_effects(limit->id);
        if ((effects.upper_bound | effects.unknown) & (OF_HEAP | OF_REQUEST_HEAP))
            return SIGHT_UNSURE;
        if (limit_doubts(limit, OF_ALLOCS | OF_REQUEST_HEAP)) sight = SIGHT_PARTIAL;
    }
    return sight;
}

struct timing timing_within(const struct moment *moment, const struct limits *limits) {
    struct timing timing = timing_at(&moment->profile->trace, moment->snapshot);
    enum sight sight = sight_of_names(limits);
    array_each (name, &timing.requests.names)
        if (sight > name->sight) name->sight = sight;
    return timing;
}

struct period steady_totals(const struct record_summary *records) {
    struct period all = {records->whole.count, records->whole.total_us, records->allocs,
                         records->alloc_bytes};
    const struct period *startup = &records->startup;
    if (startup->count >= all.count || startup->allocs > all.allocs) return all;
    return (struct period){all.count - startup->count, all.total_us - startup->total_us,
                           all.allocs - startup->allocs, all.alloc_bytes - startup->alloc_bytes};
}

int64_t mean_allocs(const struct record_summary *records) {
    struct period steady = steady_totals(records);
    return rounded_quotient(steady.allocs, steady.count);
}

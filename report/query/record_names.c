#include "report/query/record_names.h"

#include "report/query/sites.h"

enum { STACK_CALLS_NAMED = 48, SITES_NAMED = 5 };

/* 0 for one that the trace doesn't define. */
static uint32_t known_node(struct profile *profile, int64_t node) {
    if (!node) return 0;
    profile_need_stacks(profile);
    return (uint64_t)node < profile->stacks.nodes.count ? (uint32_t)node : 0;
}

/* A sample's stack ends in the return from the signal's handler. */
static uint32_t sampled_node(struct profile *profile, int64_t node) {
    uint32_t known = known_node(profile, node);
    return known ? profile->stacks.nodes.rows[known].true_parent : 0;
}

static struct functions functions_of(struct profile *profile, uint32_t node) {
    struct functions functions = {0};
    struct stack_walk walk = {profile, node, STACK_CALLS_NAMED, NULL};
    for (const struct place *place; (place = stack_next(&walk));)
        *array_add(&functions) = place->function;
    return functions;
}

static void name_stacks(struct profile *profile, struct record *record) {
    struct cause *cause = &record->cause;
    uint32_t node =
        (cause->kind == name_of("cpu") ? sampled_node : known_node)(profile, cause->node);
    cause->stack = functions_of(profile, node);
    if (node) {
        const struct place *site = site_of(profile->sites, node);
        cause->site = site->function;
        cause->file = site->file;
        cause->line = site->line;
    }
    record->cpu_stack = functions_of(profile, sampled_node(profile, record->cpu_node));
}

static int largest_first(const void *left, const void *right) {
    const struct allocation *a = left, *b = right;
    return ORDER(b->bytes, a->bytes) ?: ORDER(a->node, b->node);
}

static void name_allocations(struct profile *profile, struct record *record) {
    struct allocation *rows = record->allocations.rows;
    size_t count = 0;
    array_each (at, &record->allocations) {
        profile_need_stacks(profile);
        const struct place *site = site_of(profile->sites, known_node(profile, at->node));
        struct allocation *same = rows;
        while (same < rows + count && (same->function != site->function ||
                                       same->file != site->file || same->line != site->line))
            same++;
        if (same == rows + count) {
            rows[count++] = (struct allocation){at->node,       at->allocs, at->bytes,
                                                site->function, site->file, site->line};
        } else {
            same->allocs += at->allocs;
            same->bytes += at->bytes;
        }
    }
    record->allocations.count = count;
    array_sort(&record->allocations, largest_first);
    if (count > SITES_NAMED) record->allocations.count = SITES_NAMED;
}

struct records records_named(struct profile *profile, struct records records) {
    array_each (record, &records) {
        name_stacks(profile, record);
        name_allocations(profile, record);
        record_store_names(record);
    }
    return records;
}

#include "report/query/groupings.h"

#include <strings.h>

#include "report/query/query.h"
#include "report/query/sites.h"

/* Each function names the row that an item belongs to, and gives a key that tells it from others.
 */

static uint64_t named(struct row *row, const char *name) {
    row->name = name;
    return (uintptr_t)name;
}

static uint64_t by_tag(struct grouper *grouper __attribute__((unused)), const struct item *item,
                       struct row *row) {
    return named(row, item->tag ?: name_of(UNATTRIBUTED));
}

static uint64_t by_thread(struct grouper *grouper, const struct item *item, struct row *row) {
    row->thread = threads_find(&grouper->threads, item->cell.thread);
    row->name = row->thread.name;
    return row->thread.key;
}

/* The same in two builds. Many of a script's functions have one name, and only their files tell
 * them apart. */
static uint64_t function_key(const struct place *place) {
    return place->interpreted ? place_key(place, false) : (uintptr_t)place->function;
}

static uint64_t by_site(struct grouper *grouper, const struct item *item, struct row *row) {
    if (item->stackless) return named(row, item->stackless);
    row->site = site_of(grouper->profile->sites, item->cell.node);
    row->profile = grouper->profile;
    row->node = item->cell.node;
    named(row, row->site->function);
    return grouper->query.by_function ? function_key(row->site) : place_key(row->site, true);
}

/* A key for each node, the same for any two whose calls are the same. */
static uint64_t *stack_keys(const struct profile *profile, bool by_function) {
    const struct stacks *stacks = &profile->stacks;
    uint64_t *keys = xcalloc(stacks->nodes.count, sizeof *keys);
    for (size_t i = 1; i < stacks->nodes.count; i++) {
        const struct node *node = &stacks->nodes.rows[i];
        const struct call *call = &stacks->calls.rows[node->call];
        keys[i] =
            key_join(keys[node->parent],
                     by_function ? function_key(symbols_function(profile->symbols, node->call))
                                 : (uintptr_t)stacks->modules.rows[call->module].path);
        if (by_function) continue;
        /* A JIT compiles one function several times, at addresses that mean nothing to a reader. */
        bool by_place = call->name || !call->module;
        keys[i] = key_join(
            keys[i], by_place ? place_key(symbols_function(profile->symbols, node->call), true)
                              : call->address);
    }
    return keys;
}

static uint64_t by_stack(struct grouper *grouper, const struct item *item, struct row *row) {
    uint64_t site = by_site(grouper, item, row);
    if (item->stackless) return site;
    if (!grouper->stack_keys)
        grouper->stack_keys = stack_keys(grouper->profile, grouper->query.by_function);
    return grouper->stack_keys[item->cell.node];
}

static uint64_t by_path(struct grouper *grouper, const struct item *item, struct row *row) {
    struct profile *profile = grouper->profile;
    if (!grouper->branches)
        grouper->branches = xcalloc(profile->stacks.nodes.count, sizeof(uint32_t));
    row->name = "";
    row->branch =
        call_tree_branch(grouper->query.tree, profile, grouper->branches, item->cell.node);
    return row->branch;
}

static uint64_t by_scope(struct grouper *grouper, const struct item *item, struct row *row) {
    return named(row, trace_tag_name(&grouper->profile->trace, item->cell.scope_tag)
                          ?: name_of("(no scope)"));
}

static uint64_t by_process(struct grouper *grouper, const struct item *item __attribute__((unused)),
                           struct row *row) {
    row->name = grouper->profile->trace.header.program;
    return grouper->process;
}

static uint64_t by_program(struct grouper *grouper, const struct item *item __attribute__((unused)),
                           struct row *row) {
    return named(row, grouper->profile->trace.header.program);
}

uint64_t grouping_identify(enum grouping grouping, struct grouper *grouper, const struct item *item,
                           struct row *row) {
#define FUNCTION(name, word, ...) by_##word,
    static __typeof__(by_tag) *const functions[] = {GROUPINGS(FUNCTION)};
    uint64_t key = functions[grouping](grouper, item, row);
    row->names[grouping] = row->name;
    return key;
}

#define ROW(name, word, ...) {#word, __VA_ARGS__},
const struct grouping_row groupings[GROUPING_COUNT] = {GROUPINGS(ROW)};

enum grouping grouping_named(const char *word) {
    enum grouping grouping = 0;
    while (grouping < GROUPING_COUNT && strcasecmp(word, groupings[grouping].word) != 0) grouping++;
    return grouping;
}

unsigned groupings_usual(void) {
    unsigned keys = 0;
    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++)
        if (groupings[grouping].usual) keys |= KEY(grouping);
    return keys;
}

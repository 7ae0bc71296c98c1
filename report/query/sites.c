#include "report/query/sites.h"

#include <string.h>

#include "report/base/map.h"
#include "report/query/helpers.h"
#include "report/query/python.h"

/* How many functions with no name a wrapper is taken to have inside it, and how far a stack with no
 * site is searched for a function to stand in. */
enum { WRAPPER_HELPERS_MAX = 2, FALLBACK_DEPTH = 32 };

enum verdict { VERDICT_UNKNOWN, VERDICT_WRAPPER, VERDICT_OTHER };

struct sites {
    const struct stacks *stacks;
    struct symbols *symbols;
    const struct rules *given; /* by --rules, or NULL */
    struct rules wrappers;     /* those that the process ran with */
    struct map verdicts;       /* by symbol */
    struct map helpers;        /* by function */
    bool has_helpers;
    const struct place **by_node, **by_call;
    struct place nowhere; /* stands for "none" in those two, where NULL is "not yet known" */
};

static void add_rules(struct rules *rules, const char *text) {
    struct rules_error ignored;
    rules_parse(rules, text, strlen(text), &ignored);
}

struct sites *sites_open(struct profile *profile) {
    struct sites *sites = xcalloc(1, sizeof *sites);
    sites->stacks = &profile->stacks;
    sites->symbols = profile->symbols;
    sites->given = profile->rules;
    array_each (rule, &profile->trace.rules)
        if (starts_with(*rule, "wrapper")) add_rules(&sites->wrappers, *rule);
    add_rules(&sites->wrappers, built_in_wrappers);
    sites->by_node = xcalloc(profile->stacks.nodes.count, sizeof(const struct place *));
    sites->by_call = xcalloc(profile->stacks.calls.count, sizeof(const struct place *));
    sites->nowhere = (struct place){.function = name_of("(no stack)"), .module = name_of("")};
    sites->by_node[0] = &sites->nowhere;
    return sites;
}

void sites_close(struct sites *sites) {
    if (!sites) return;
    map_free(&sites->verdicts);
    map_free(&sites->helpers);
    free(sites->by_node);
    free(sites->by_call);
    free(sites);
}

static bool has_wrapper_rule(const struct sites *sites, const struct spellings *spellings) {
    return rules_find(&sites->wrappers, RULE_WRAPPER, spellings, 0) >= 0 ||
           (sites->given && rules_find(sites->given, RULE_WRAPPER, spellings, 0) >= 0);
}

static bool is_wrapper(struct sites *sites, const struct place *place) {
    uint32_t *verdict = map_slot(&sites->verdicts, key_join(key_join(0, (uintptr_t)place->symbol),
                                                            (uintptr_t)place->function));
    if (*verdict == VERDICT_UNKNOWN) {
        struct spellings of_symbol;
        struct spellings as_printed;
        (place->interpreted ? spellings_of_script_function
                            : spellings_of_symbol)(&of_symbol, place->symbol ?: place->function);
        spellings_of_name(&as_printed, place->function);
        bool found = has_wrapper_rule(sites, &of_symbol) || has_wrapper_rule(sites, &as_printed);
        *verdict = found ? VERDICT_WRAPPER : VERDICT_OTHER;
    }
    return *verdict == VERDICT_WRAPPER;
}

static const struct place *find_site_in_call(struct sites *sites, uint32_t call) {
    if (sites->stacks->modules.rows[sites->stacks->calls.rows[call].module].runtime)
        return &sites->nowhere;
    /* What was inlined into a wrapper is part of the wrapper. */
    const struct place *site = &sites->nowhere;
    for (const struct place *place = symbols_places(sites->symbols, call);; place++) {
        if (is_wrapper(sites, place))
            site = &sites->nowhere;
        else if (site == &sites->nowhere && !place_is_standard(place))
            site = place;
        if (!place->inlined) return site;
    }
}

/* Finds the functions with no name that a wrapper of their own module calls, in any stack. */
static void find_helpers(struct sites *sites) {
    const struct stacks *stacks = sites->stacks;
    array_each (node, &stacks->nodes) {
        uint32_t outer = stacks->nodes.rows[node->true_parent].call;
        uint32_t module = stacks->calls.rows[node->call].module;
        if (!module || stacks->calls.rows[outer].module != module) continue;
        const struct place *inner = symbols_function(sites->symbols, node->call);
        if (!inner->symbol && is_wrapper(sites, symbols_function(sites->symbols, outer)) &&
            symbols_function(sites->symbols, outer)->symbol)
            *map_slot(&sites->helpers, (uintptr_t)inner->function) = 1;
    }
    sites->has_helpers = true;
}

/* In a stripped library the function that calls malloc is often a static one, with no name for a
 * rule to match, just inside the exported wrapper. Another wrapper may jump to it, and is then on
 * no stack. */
static bool is_wrapper_helper(struct sites *sites, uint32_t node) {
    const struct node *nodes = sites->stacks->nodes.rows;
    const struct place *inner = symbols_function(sites->symbols, nodes[node].call);
    if (inner->symbol) return false;
    if (!sites->has_helpers) find_helpers(sites);
    if (map_get(&sites->helpers, (uintptr_t)inner->function)) return true;
    for (int depth = 0; depth < WRAPPER_HELPERS_MAX && (node = nodes[node].parent); depth++) {
        const struct call *call = &sites->stacks->calls.rows[nodes[node].call];
        if (sites->stacks->modules.rows[call->module].name != inner->module) return false;
        const struct place *outer = symbols_function(sites->symbols, nodes[node].call);
        if (outer->symbol) return is_wrapper(sites, outer);
    }
    return false;
}

/* Whether a call with no name is part of a JIT, since a function that the JIT names is outside it.
 * In a module, such as a stripped libnode, only calls with no name may lie between the two. In no
 * module, any may: it is what the JIT left out of its map, as V8 does a second copy of its built-in
 * functions. */
static bool is_jit_helper(struct sites *sites, uint32_t node) {
    const struct node *nodes = sites->stacks->nodes.rows;
    const struct call *calls = sites->stacks->calls.rows;
    bool in_module = calls[nodes[node].call].module;
    for (int depth = 0; depth < FALLBACK_DEPTH && (node = nodes[node].parent); depth++) {
        bool of_jit = !calls[nodes[node].call].module;
        if ((of_jit || in_module) && symbols_function(sites->symbols, nodes[node].call)->symbol)
            return of_jit;
    }
    return false;
}

static const struct place *site_in_node(struct sites *sites, uint32_t node) {
    uint32_t call = sites->stacks->nodes.rows[node].call;
    if (!sites->by_call[call]) sites->by_call[call] = find_site_in_call(sites, call);
    const struct place *site = sites->by_call[call];
    if (site == &sites->nowhere || site->symbol) return site;
    bool helper = (sites->stacks->calls.rows[call].module && is_wrapper_helper(sites, node)) ||
                  is_jit_helper(sites, node);
    return helper ? &sites->nowhere : site;
}

/* For a stack that is all runtime, such as the loader's. */
static const struct place *fallback(struct sites *sites, uint32_t node) {
    const struct node *nodes = sites->stacks->nodes.rows;
    uint32_t at = node;
    for (int depth = 0; at && depth < FALLBACK_DEPTH; depth++, at = nodes[at].parent) {
        const struct place *place = symbols_function(sites->symbols, nodes[at].call);
        if (!is_wrapper(sites, place)) return place;
    }
    return node ? symbols_function(sites->symbols, nodes[node].call) : &sites->nowhere;
}

static const struct module *module_of(const struct sites *sites, uint32_t node) {
    const struct stacks *stacks = sites->stacks;
    return &stacks->modules.rows[stacks->calls.rows[stacks->nodes.rows[node].call].module];
}

/* The named function of an extension that itself called the allocator, or NULL. It moves `node` out
 * to the innermost interpreted call. An interpreter's function with no name is taken for part of
 * its allocator, which PyMem_Malloc jumps to. */
static const struct place *site_in_extension(struct sites *sites, uint32_t *node) {
    const struct stacks *stacks = sites->stacks;
    const struct place *site = NULL;
    bool decided = false;
    for (; !stacks->calls.rows[stacks->nodes.rows[*node].call].name;
         *node = stacks->nodes.rows[*node].parent) {
        const struct module *module = module_of(sites, *node);
        if (python_extension_is_standard(module->path)) {
            site = NULL;
            decided = true;
        }
        const struct place *place = decided ? &sites->nowhere : site_in_node(sites, *node);
        if (place == &sites->nowhere || (module->interprets && !place->symbol)) continue;
        decided = true;
        if (!module->interprets && place->symbol) site = place;
    }
    return site;
}

static const struct place *site_in_script(struct sites *sites, uint32_t node) {
    const struct node *nodes = sites->stacks->nodes.rows;
    const struct place *site = site_in_extension(sites, &node);
    for (uint32_t at = node; !site && nodes[at].in_script; at = nodes[at].parent) {
        if (!sites->stacks->calls.rows[nodes[at].call].name) continue;
        const struct place *place = symbols_function(sites->symbols, nodes[at].call);
        if (!python_line_is_standard(place) && !is_wrapper(sites, place)) site = place;
    }
    return site ? site : symbols_function(sites->symbols, nodes[node].call);
}

const struct place *site_of(struct sites *sites, uint32_t node) {
    const struct node *nodes = sites->stacks->nodes.rows;
    if (nodes[node].in_script && !sites->by_node[node])
        sites->by_node[node] = place_kept(site_in_script(sites, node));
    uint32_t holder = node;
    while (!sites->by_node[holder]) {
        const struct place *site = site_in_node(sites, holder);
        if (site == &sites->nowhere)
            holder = nodes[holder].parent;
        else
            sites->by_node[holder] = place_kept(site);
    }
    const struct place *site = sites->by_node[holder];
    for (uint32_t at = node; at != holder; at = nodes[at].parent) sites->by_node[at] = site;
    return site == &sites->nowhere ? place_kept(fallback(sites, node)) : site;
}

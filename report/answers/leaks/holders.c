/* A scan's holders by name, and their chains by site. A scan knows stacks, of which many have one
 * site, so the chains are merged and their repeats folded again here. */
#include <string.h>

#include "report/answers/leaks/leaks.h"
#include "report/query/sites.h"
#include "report/symbols/binary.h"
#include "report/symbols/symbol_table.h"

/* A path ends where no step keeps this fraction of what its holder does. */
enum { PATH_FRACTION = 10 };

static const struct place *site_at(struct profile *profile, uint32_t node) {
    return site_of(profile->sites, node < profile->stacks.nodes.count ? node : 0);
}

/* A scan knows a file by the kernel's path, with symbolic links followed. The trace has the name
 * that sites go by, if the module is on any stack. */
static const struct module *module_of(const struct profile *profile, const struct scan_root *root) {
    array_each (module, &profile->stacks.modules)
        if (module->path == root->module.path ||
            (*root->module.build_id && module->build_id == root->module.build_id))
            return module;
    return &root->module;
}

static const char *variable_name(const struct profile *profile, const struct scan_root *root) {
    bool is_word = root->kind == ROOT_WORD;
    const char *module = module_of(profile, root)->name;
    if (!root->name)
        return is_word ? name_printf("%s+0x%llx", module, (unsigned long long)root->word)
                       : name_printf("%s's data", module);
    const char *name = symbol_readable(root->name), *abi_tag = strstr(name, "[abi:");
    if (abi_tag && ends_with(name, "]")) name = name_printf("%.*s", (int)(abi_tag - name), name);
    return is_word && root->word > root->start
               ? name_printf("%s+%llu", name, (unsigned long long)(root->word - root->start))
               : name;
}

static const char *root_name(struct profile *profile, const struct scan_root *root) {
    static const char *const plain[ROOT_KIND_COUNT] = {
        [ROOT_EPOLL] = "epoll's event data",
        [ROOT_STREAMS] = "streams that are still open",
        [ROOT_ANONYMOUS] = "other memory",
        [ROOT_RUNTIME] = "the runtime's variables",
        [ROOT_COLLECTOR] = "Python's list of containers",
        [ROOT_UNCOUNTED] = "blocks that heaptag doesn't know"};
    if (root->kind == ROOT_VARIABLE || root->kind == ROOT_WORD) return variable_name(profile, root);
    if (root->kind == ROOT_STACK || root->kind == ROOT_THREAD_LOCAL)
        return name_printf("thread %s's %s", root->name ?: "",
                           root->kind == ROOT_STACK ? "stack" : "thread-local storage");
    if (root->kind == ROOT_MAPPING)
        return name_printf("memory mapped by %s",
                           root->node ? site_at(profile, root->node)->function : "its parent");
    return name_of(plain[root->kind]);
}

static const char *field_name(struct profile *profile, const struct scan_root *root) {
    if (root->kind != ROOT_WORD || !*root->module.build_id) return NULL;
    struct binary *binary = binary_acquire(&root->module, &profile->trace, &(struct limit){0});
    const char *field = binary ? binary_field(binary, root->word) : NULL;
    binary_release(binary);
    return field;
}

static const char *joined(const char *const names[2], const struct scan_branch *branch) {
    if (branch->root_count < 2) return names[0];
    bool swapped =
        (ORDER(!branch->roots[0].name, !branch->roots[1].name) ?: strcmp(names[0], names[1])) > 0;
    return name_printf("%s, %s%s" SHARED_MARK, names[swapped], names[!swapped],
                       branch->more_roots ? " and others" : "");
}

/* The interpreter's variables, and the arenas and stacks of calls that it maps. A forked child has
 * no stack for a mapping that it inherited, so that must be Python's executable. */
static bool is_pythons(const struct profile *profile, const struct scan_root *root) {
    const struct stacks *stacks = &profile->stacks;
    if (root->kind == ROOT_VARIABLE || root->kind == ROOT_WORD) {
        const struct module *module = module_of(profile, root);
        const char *name = root->name ?: "";
        return module->interprets &&
               (module->is_python || starts_with(name + (*name == '_'), "Py"));
    }
    if (root->kind != ROOT_MAPPING || root->node >= stacks->nodes.count) return false;
    if (root->node)
        return stacks->modules.rows[stacks->calls.rows[stacks->nodes.rows[root->node].call].module]
            .interprets;
    bool interprets = false;
    array_each (module, &stacks->modules) interprets |= module->interprets;
    return interprets && starts_with(profile->trace.header.program, "python");
}

/* All of a script's objects reach one another through their types and modules, so which of the
 * interpreter's roots lead to them says nothing. Each site at their top is a holder instead. With
 * no site, this is the holder of what the interpreter made for itself. */
static uint32_t python_holder(struct leaks *leaks, const struct place *site) {
    struct keeper *keeper =
        array_keyed(&leaks->keepers, &leaks->keeper_index,
                    key_join(key_join(0, UINT64_MAX), site ? place_key(site, true) : 0));
    keeper->name = name_of("Python itself");
    keeper->python = site ? PYTHON_CHAIN : PYTHON_ITSELF;
    return (uint32_t)(keeper - leaks->keepers.rows);
}

static uint32_t holder_for(struct leaks *leaks, struct profile *profile,
                           const struct scan_branch *branch) {
    for (unsigned i = 0; i < branch->root_count; i++)
        if (is_pythons(profile, &branch->roots[i])) return python_holder(leaks, NULL);
    const char *names[2] = {name_of("(smaller holders)")}, *fields[2] = {names[0]};
    for (unsigned i = 0; i < branch->root_count; i++) {
        names[i] = root_name(profile, &branch->roots[i]);
        fields[i] = field_name(profile, &branch->roots[i]) ?: names[i];
    }
    const char *name = joined(names, branch), *field = joined(fields, branch);
    struct keeper *keeper =
        array_keyed(&leaks->keepers, &leaks->keeper_index, key_join(0, (uintptr_t)name));
    /* A variable and its first word have one name, but only the word has a field. */
    keeper->field = field != name && (!keeper->name || keeper->field == field) ? field : NULL;
    keeper->name = name;
    keeper->shared = branch->root_count > 1;
    keeper->is_variable = branch->root_count == 1 && branch->roots[0].kind <= ROOT_WORD;
    return (uint32_t)(keeper - leaks->keepers.rows);
}

static uint32_t step_for(struct leaks *leaks, uint32_t parent, const struct place *site) {
    uint64_t key = place_key(site, true);
    for (uint32_t at = parent; leaks->keepers.rows[at].site;
         at = leaks->keepers.rows[at].parent - 1)
        if (place_key(leaks->keepers.rows[at].site, true) == key) return at;
    struct keeper *keeper =
        array_keyed(&leaks->keepers, &leaks->keeper_index, key_join(key_join(1, parent), key));
    keeper->parent = parent + 1;
    keeper->site = site;
    return (uint32_t)(keeper - leaks->keepers.rows);
}

/* What Python made for itself before any script ran says nothing of the chain that runs through it.
 */
static bool is_interpreters_own(const struct profile *profile, const struct place *site) {
    array_each (module, &profile->stacks.modules)
        if (module->interprets && module->name == site->module) return !site->interpreted;
    return false;
}

static void add_upwards(struct leaks *leaks, uint32_t index, struct portion portion, int sign,
                        bool earlier) {
    for (uint32_t at = index + 1; at; at = leaks->keepers.rows[at - 1].parent) {
        struct keeper *keeper = &leaks->keepers.rows[at - 1];
        portion_add(earlier ? &keeper->before : &keeper->kept, portion, sign);
    }
}

/* What a branch keeps is moved from where its parent went to where it goes itself. All that is held
 * starts with the holders that were too small to be written. */
void leaks_add_holders(struct leaks *leaks, struct profile *profile, const struct scan *scan,
                       bool earlier) {
    profile_need_stacks(profile);
    uint32_t *keepers = xcalloc(scan->branches.count + 1, sizeof *keepers);
    keepers[0] = holder_for(leaks, profile, &(struct scan_branch){0});
    array_each (cell, &scan->cells)
        add_upwards(leaks, keepers[0], cell->of[FOUND_HELD], 1, earlier);
    for (size_t i = 0; i < scan->branches.count; i++) {
        const struct scan_branch *branch = &scan->branches.rows[i];
        uint32_t above = keepers[branch->parent];
        const struct place *site = site_at(profile, branch->node);
        if (!branch->parent)
            keepers[i + 1] = holder_for(leaks, profile, branch);
        else if (is_interpreters_own(profile, site))
            keepers[i + 1] = above;
        else if (leaks->keepers.rows[above].python == PYTHON_ITSELF)
            keepers[i + 1] = step_for(leaks, python_holder(leaks, site), site);
        else
            keepers[i + 1] = step_for(leaks, above, site);
        add_upwards(leaks, above, branch->kept, -1, earlier);
        add_upwards(leaks, keepers[i + 1], branch->kept, 1, earlier);
    }
    free(keepers);
}

static int largest_first(const void *left, const void *right, void *context) {
    const struct keeper *keepers = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return ORDER(keepers[b].kept.bytes, keepers[a].kept.bytes) ?: ORDER(a, b);
}

/* A chain often starts at a module's dict, which any line may have last resized. So it goes by the
 * site on its path that made most. */
static const char *python_chain_name(const struct leaks *leaks, const struct keeper *holder) {
    const struct place *chief = NULL;
    int64_t most = 0;
    for (const struct keeper *step = holder; (step = keeper_next(leaks, holder, step));) {
        int64_t made = step->kept.bytes;
        array_each (child, &step->children)
            made = wrapping_add(made, leaks->keepers.rows[*child].kept.bytes, -1);
        if (chief && made <= most) continue;
        chief = step->site;
        most = made;
    }
    if (!chief) return holder->name;
    const char *where = whereabouts(chief, true);
    return name_printf("Python (%s%s%s)", chief->function, where ? " " : "", where ?: "");
}

/* Chains that go by one name become one holder. */
static void name_python_chains(struct leaks *leaks) {
    struct map firsts = {0}; /* by name: an index plus one */
    array_each (index, &leaks->holders) {
        struct keeper *chain = &leaks->keepers.rows[*index];
        if (chain->python != PYTHON_CHAIN) continue;
        chain->name = python_chain_name(leaks, chain);
        uint32_t *first = map_slot(&firsts, (uintptr_t)chain->name);
        if (!*first) {
            *first = *index + 1;
            continue;
        }
        add_upwards(leaks, *first - 1, chain->kept, 1, false);
        add_upwards(leaks, *first - 1, chain->before, 1, true);
        chain->kept = chain->before = (struct portion){0};
        array_each (child, &chain->children) leaks->keepers.rows[*child].parent = *first;
    }
    map_free(&firsts);
}

static void link_by_size(struct leaks *leaks) {
    leaks->holders.count = 0;
    array_each (keeper, &leaks->keepers) keeper->children.count = 0;
    index_array order = {0};
    for (uint32_t i = 0; i < leaks->keepers.count; i++)
        if (leaks->keepers.rows[i].kept.blocks || leaks->keepers.rows[i].before.blocks)
            *array_add(&order) = i;
    if (order.count)
        qsort_r(order.rows, order.count, sizeof *order.rows, largest_first, leaks->keepers.rows);
    array_each (index, &order) {
        uint32_t parent = leaks->keepers.rows[*index].parent;
        *(parent ? array_add(&leaks->keepers.rows[parent - 1].children)
                 : array_add(&leaks->holders)) = *index;
    }
    free(order.rows);
}

void leaks_order_holders(struct leaks *leaks) {
    link_by_size(leaks);
    name_python_chains(leaks);
    link_by_size(leaks);
}

const struct keeper *keeper_next(const struct leaks *leaks, const struct keeper *holder,
                                 const struct keeper *step) {
    const struct keeper *next =
        step->children.count ? &leaks->keepers.rows[step->children.rows[0]] : NULL;
    return next && (step == holder || next->kept.bytes >= holder->kept.bytes / PATH_FRACTION)
               ? next
               : NULL;
}
